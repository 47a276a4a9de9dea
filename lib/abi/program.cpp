// Programs. launch.cpp launches them.
#include <cuvarargs/format/tuning.hpp>

#include "launch/program.hpp"

#include "launch/finished_list.hpp"

using namespace cuvarargs::lib;

cuvarargs_status cuvarargs_program_create(const char* source, const char* name,
                                          const cuvarargs_program_options* options,
                                          cuvarargs_program** program) {
  return guarded([&] {
    non_null(program, "program");
    const cuvarargs_program_options given =
        options == nullptr ? cuvarargs_program_options{} : read_options(options, "options");
    const size_t most = given.max_layouts == CUVARARGS_NO_LAYOUTS ? 0 : given.max_layouts;
    *program = new cuvarargs_program{
        {source, name, given},
        given.max_layouts == 0 ? cuvarargs::tuning::specialised_layouts : most};
  });
}

void cuvarargs_program_destroy(cuvarargs_program* program) { delete program; }

cuvarargs_status cuvarargs_program_compile(const cuvarargs_program* program, int architecture,
                                           cuvarargs_bytes list) {
  return guarded([&] {
    non_null(program, "program")->describe(architecture);
    if (list.data != nullptr) program->compile(architecture, finished_list{list, "list"});
  });
}

cuvarargs_status cuvarargs_program_specialisations(const cuvarargs_program* program,
                                                   size_t* count) {
  return guarded(
      [&] { *non_null(count, "count") = non_null(program, "program")->specialisations(); });
}

cuvarargs_status cuvarargs_describe_kernel(const cuvarargs_kernel* given,
                                           cuvarargs_parameters* parameters) {
  return guarded([&] {
    checked_struct_size(parameters, "parameters");
    write_results(parameters, "parameters", kernel{read_options(given, "kernel")}.describe());
  });
}

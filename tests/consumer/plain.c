/* C99, with no CUDA header. With no GPU, CUDA's calls give a status and say why. */
#include <cuvarargs/cuvarargs.h>
#include <stdio.h>

int main(void) {
  cuvarargs_list* list = NULL;
  double beta = 0;
  size_t index = 0;
  const int failed =
      cuvarargs_list_create(&list) || cuvarargs_push_format(list, "int, beta=double", 1, 0.5) ||
      cuvarargs_list_find(list, "beta", &index) ||
      cuvarargs_read_value(list, index, CUVARARGS_SCALAR(CUVARARGS_FLOAT, 64, 1), &beta);
  cuvarargs_list_destroy(list);

  const cuvarargs_status status = cuvarargs_trim();
  puts(cuvarargs_last_message());
  return failed || beta != 0.5 ||
         (status != CUVARARGS_NO_DRIVER && status != CUVARARGS_NO_GPU &&
          status != CUVARARGS_NO_CONTEXT);
}

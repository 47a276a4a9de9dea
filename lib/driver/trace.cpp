#include "driver/trace.hpp"

#include <nvtx3/nvToolsExt.h>

namespace cuvarargs::lib {
namespace {

nvtxDomainHandle_t domain() {
  static nvtxDomainHandle_t own = nvtxDomainCreateA("cuvarargs");
  return own;
}

}  // namespace

trace_range::trace_range(const char* name) {
  nvtxEventAttributes_t attributes{};
  attributes.version = NVTX_VERSION;
  attributes.size = sizeof attributes;
  attributes.messageType = NVTX_MESSAGE_TYPE_ASCII;
  attributes.message.ascii = name;
  nvtxDomainRangePushEx(domain(), &attributes);
}

trace_range::~trace_range() { nvtxDomainRangePop(domain()); }

}  // namespace cuvarargs::lib

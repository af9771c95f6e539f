#include "c/annx.h"

#include <cstdio>
#include <system_error>

#include "c/open.hpp"
#include "exported/context.hpp"

using namespace armnn_py;
using namespace armnn_py::exported;

static_assert(ANNX_MAX_RANK == max_rank);

struct annx_model {
  std::shared_ptr<const Model> model;
  std::chrono::milliseconds time_limit;
};

struct annx_context {
  std::shared_ptr<const Model> model;
  Context context;
};

namespace {

// An array, so that a failure can be told when there is no memory left.
thread_local char last_error[1024];

annx_status fail(annx_status status, const char* reason, const char* layer = "") {
  std::snprintf(last_error, sizeof last_error, "%.400s%s%s", layer, *layer ? ": " : "", reason);
  return status;
}

annx_status fail(annx_status status, const InvalidArgument& error) {
  return fail(status, error.what(), error.layer.c_str());
}

// For the exception that is being handled.
annx_status fail() {
  try {
    throw;
  } catch (const Damaged& error) {
    return fail(ANNX_DAMAGED, error);
  } catch (const Unsupported& error) {
    return fail(ANNX_UNSUPPORTED, error);
  } catch (const TooLarge& error) {
    return fail(ANNX_TOO_LARGE, error);
  } catch (const TimedOut& error) {
    return fail(ANNX_TIMED_OUT, error);
  } catch (const InvalidArgument& error) {
    return fail(ANNX_INVALID, error);
  } catch (const std::bad_alloc&) {
    return fail(ANNX_TOO_LARGE, "the system has too little memory free");
  } catch (const std::system_error& error) {
    return fail(ANNX_UNREADABLE, error.what());
  } catch (const std::exception& error) {
    return fail(ANNX_FAILED, error.what());
  }
}

// Calls body() unless one of the arguments is null.
template <class Body>
annx_status guarded(std::initializer_list<const void*> arguments, Body body) {
  if (std::ranges::count(arguments, nullptr) > 0) return fail(ANNX_INVALID, "an argument is null");
  try {
    body();
    return ANNX_OK;
  } catch (const std::exception&) {
    return fail();
  }
}

annx_model* opened(const Constant& file, const annx_options* given) {
  const annx_options options = given ? *given : annx_options{};
  require(options.max_memory >= 0 && options.time_limit_ms >= 0, "max_memory or time_limit_ms is negative");
  const Target target(options.isa ? isa_named(options.isa) : available_isas()[0],
                      options.threads ? options.threads : 1);
  const std::chrono::milliseconds time_limit(options.time_limit_ms);
  return new annx_model{
      std::make_shared<Model>(decode(file), target, options.max_memory ? options.max_memory : installed_memory()),
      time_limit.count() ? std::min(time_limit, no_time_limit) : no_time_limit};
}

Constant aligned(const std::byte* start, Size bytes) {
  if (std::uintptr_t(start) % 16 == 0) return {{std::shared_ptr<void>(), start}, bytes};
  const Memory copy(bytes);
  std::copy_n(start, bytes, copy.data());
  return {{copy.share(), copy.data()}, bytes};
}

std::span<const Port> ports_of(const annx_model& model, annx_role role) {
  const Interface& interface = model.model->interface;
  if (role == ANNX_INPUT) return interface.inputs;
  if (role == ANNX_OUTPUT) return interface.outputs;
  return role == ANNX_STATE ? interface.states : std::span<const Port>();
}

Tensor from_c(const annx_tensor& tensor) {
  require(tensor.type && (tensor.data || tensor.bytes == 0), "a tensor's type or data is null");
  require(tensor.rank <= ANNX_MAX_RANK, "a tensor's rank is above 12");
  return {&DataType::named(tensor.type),
          Sizes(tensor.shape, tensor.shape + tensor.rank),
          {static_cast<const std::byte*>(tensor.data), tensor.bytes}};
}

annx_tensor to_c(const Tensor& tensor) {
  annx_tensor result{tensor.type->name, tensor.shape.size(), {}, tensor.bytes.data(), tensor.bytes.size()};
  std::ranges::copy(tensor.shape, result.shape);
  return result;
}

}  // namespace

const char* annx_version() { return release(); }

const char* annx_last_error() { return last_error; }

annx_status annx_open(const char* path, const annx_options* options, annx_model** model) {
  if (model) *model = nullptr;
  return guarded({path, model}, [&] { *model = opened(bytes_of_file(path), options); });
}

annx_status annx_open_memory(const void* file, size_t bytes, const annx_options* options, annx_model** model) {
  if (model) *model = nullptr;
  return guarded({file, model}, [&] { *model = opened(aligned(static_cast<const std::byte*>(file), bytes), options); });
}

void annx_close(annx_model* model) { delete model; }

size_t annx_count_ports(const annx_model* model, annx_role role) { return model ? ports_of(*model, role).size() : 0; }

annx_status annx_get_port(const annx_model* model, annx_role role, size_t index, annx_port* port) {
  return guarded({model, port}, [&] {
    require(index < ports_of(*model, role).size(), "the model has no such port");
    const Port& own = ports_of(*model, role)[index];
    *port = {own.name.c_str(), own.type->name, size_t(own.type->bytes), own.shape.size(), {},
             own.scale,        own.zero_point};
    std::ranges::copy(own.shape, port->shape);
  });
}

annx_status annx_new_context(const annx_model* model, annx_context** context) {
  if (context) *context = nullptr;
  return guarded({model, context},
                 [&] { *context = new annx_context{model->model, Context(*model->model, model->time_limit)}; });
}

void annx_free_context(annx_context* context) { delete context; }

annx_status annx_set_input(annx_context* context, size_t index, const annx_tensor* tensor) {
  return guarded({context, tensor}, [&] { context->context.set_input(index, from_c(*tensor)); });
}

annx_status annx_run(annx_context* context) {
  return guarded({context}, [&] { context->context.run(); });
}

annx_status annx_get_output(const annx_context* context, size_t index, annx_tensor* tensor) {
  return guarded({context, tensor}, [&] { *tensor = to_c(context->context.output(index)); });
}

annx_status annx_get_state(const annx_context* context, size_t index, annx_tensor* tensor) {
  return guarded({context, tensor}, [&] { *tensor = to_c(context->context.state(index)); });
}

annx_status annx_set_state(annx_context* context, size_t index, const annx_tensor* tensor) {
  return guarded({context, tensor}, [&] { context->context.set_state(index, from_c(*tensor)); });
}

annx_status annx_reset_state(annx_context* context) {
  return guarded({context}, [&] { context->context.reset_state(); });
}

#include "models.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <optional>
#include <string>
#include <type_traits>

#include "cli/outputs.h"
#include "computing.h"
#include "convnet/core/error.h"
#include "convnet/model/build.h"
#include "convnet/model/model_file.h"
#include "convnet/model/onnx.h"
#include "core/allowance.h"
#include "core/text.h"
#include "eval/probabilities.h"
#include "io/file.h"
#include "predict/batch.h"

namespace convnet::python {
namespace {

/// What is wanted for each picture. A number from 0 up is a map.
enum Wanted : MapId { scores = -1, probabilities = -2, best_classes = -3 };

// A call within these takes about 10 ms, and stays on the caller's thread.
constexpr Index brief_multiply_adds = 500'000'000;
constexpr Index brief_bytes = Index{1} << 20;
/// So little work gains nothing from more threads than these, which take time to wake.
constexpr int brief_threads = 4;

/// numpy.empty, and the types that it is given. They live as long as the process.
nb::handle make_empty;
nb::handle float_type;
nb::handle int_type;

nb::object copy_to_array(std::string_view bytes, nb::handle type,
                         std::span<const std::size_t> shape) {
  nb::list sizes;
  for (const std::size_t size : shape) sizes.append(size);
  nb::object array = make_empty(sizes, type);
  Py_buffer buffer;
  if (PyObject_GetBuffer(array.ptr(), &buffer, PyBUF_WRITABLE) != 0) throw nb::python_error();
  bytes.copy(static_cast<char*>(buffer.buf), buffer.len);
  PyBuffer_Release(&buffer);
  return array;
}

/// Handing memory over to numpy takes microseconds, so a few numbers are copied instead.
template <typename Numbers>
nb::object to_array(Numbers numbers, std::span<const std::size_t> shape) {
  constexpr std::size_t few = 4096;
  constexpr bool floats = std::is_same_v<typename Numbers::value_type, float>;
  if (numbers.size() <= few) {
    return copy_to_array(bytes_of(numbers), floats ? float_type : int_type, shape);
  }
  auto* kept = new Numbers(std::move(numbers));
  const nb::capsule owner(kept, [](void* it) noexcept { delete static_cast<Numbers*>(it); });
  using Array = nb::ndarray<nb::numpy, typename Numbers::value_type>;
  return nb::cast(Array(kept->data(), shape.size(), shape.data(), owner));
}

struct Answers {
  Buffer<float> numbers;
  Buffer<std::int64_t> classes;
};

Shape shape_of(const Architecture& architecture, MapId wanted) {
  return wanted >= 0 ? architecture.shape(wanted) : architecture.output();
}

Answers room_for_answers(Index count, Index each, MapId wanted) {
  if (wanted == best_classes) return {.classes = Buffer<std::int64_t>(count)};
  constexpr double worth_asking = 1 << 26;
  const double bytes = static_cast<double>(count) * static_cast<double>(each) * sizeof(float);
  if (bytes > worth_asking && bytes > static_cast<double>(available_memory())) {
    throw InputError("the result for {} pictures takes {}, more than the memory at hand",
                     with_commas(count), format_bytes(bytes));
  }
  return {.numbers = Buffer<float>(count * each)};
}

Answers compute_answers(const Model& model, Scorer& scorer, const Dataset& pictures, MapId wanted,
                        Control* control) {
  const Index each = shape_of(model.architecture, wanted).size();
  Answers answers = room_for_answers(pictures.size(), each, wanted);
  for_each_stretch(pictures, model.architecture, [&](Index first, auto pixels) {
    if (control != nullptr) control->throw_if_stopped();
    const std::vector<float> some =
        wanted >= 0 ? scorer.map(pixels, wanted) : scorer.scores(pixels);
    for (Index at = 0; at < std::ssize(some) / each; ++at) {
      const auto row = std::span(some).subspan(at * each, each);
      if (wanted == best_classes) {
        answers.classes[first + at] = best_class(row);
      } else if (wanted == probabilities) {
        std::ranges::copy(softmax(row), &answers.numbers[(first + at) * each]);
      } else {
        std::ranges::copy(row, &answers.numbers[(first + at) * each]);
      }
    }
  });
  return answers;
}

/// The answers, with maps as N x H x W x C, and the notes.
nb::object answer(ScoringModel& self, Index count, FunctionRef<PreparedPictures(Team&)> prepare,
                  MapId wanted, int threads, Control* control) {
  const Model& model = self.model();
  if (wanted < best_classes || wanted > std::ssize(model.architecture.layers())) {
    throw std::invalid_argument("there is no such map");
  }
  // The second is the commands' own, so the bits are theirs too.
  const Index batch_size = count == 1 ? 1 : 256;
  threads = safe_threads(threads);
  std::unique_ptr<ScoringModel::Planned> planned = self.take(threads, batch_size);
  PreparedPictures pictures;
  Answers answers;
  {
    const Computing computing;
    if (!planned) planned = std::make_unique<ScoringModel::Planned>(model, threads, batch_size);
    pictures = prepare(planned->team);
    answers = compute_answers(model, planned->scorer, pictures.data, wanted, control);
  }
  self.give_back(std::move(planned));

  const Shape shape = shape_of(model.architecture, wanted);
  std::vector<std::size_t> sizes{static_cast<std::size_t>(pictures.data.size())};
  if (wanted >= 0) {
    sizes.push_back(shape.height);
    sizes.push_back(shape.width);
  }
  if (wanted != best_classes) sizes.push_back(shape.channels);
  nb::list notes;
  for (const std::string& note : pictures.notes) notes.append(to_str(note));
  return nb::make_tuple(wanted == best_classes ? to_array(std::move(answers.classes), sizes)
                                               : to_array(std::move(answers.numbers), sizes),
                        notes);
}

/// Without `control` the call is on the caller's own thread, and gives None unless it is brief.
nb::object answer_array(ScoringModel& self, nb::handle array, MapId wanted, bool fit, int threads,
                        Control* control) {
  const Model& model = self.model();
  const HeldArray held("x", array);
  const ArrayView batch = as_batch(held.view(), model.architecture.input());
  const Index count = batch.sizes.empty() ? 0 : batch.sizes.front();
  if (control == nullptr) {
    const Index work = std::max<Index>(multiply_adds(model.architecture), 1) * model.views.count();
    if (fit || held.bytes() > brief_bytes || count > brief_multiply_adds / work) return nb::none();
    threads = std::min(threads, brief_threads);
  }
  const auto prepare = [&](Team& team) {
    return prepare_array(batch, model, fit ? Fitting::always : Fitting::never, team);
  };
  return answer(self, count, prepare, wanted, threads, control);
}

nb::object answer_files(ScoringModel& self, const std::vector<nb::bytes>& names, MapId wanted,
                        Fitting fitting, int threads, Control& control) {
  std::vector<std::string> files(names.size());
  std::ranges::transform(names, files.begin(), from_bytes);
  const auto prepare = [&](Team& team) {
    return prepare_files(files, self.model(), fitting, team);
  };
  return answer(self, std::ssize(files), prepare, wanted, threads, &control);
}

/// Encoding the record of training pictures takes time for each, and only model files hold it.
Model without_seen(Model model) {
  model.seen = {};
  return model;
}

/// The model file's metadata and tensors.
nb::tuple contents(const ScoringModel& self) {
  TensorFile file = to_tensors(without_seen(self.model()));
  nb::dict tensors;
  for (auto& [name, tensor] : file.tensors) {
    const std::vector<std::size_t> shape(tensor.shape.begin(), tensor.shape.end());
    tensors[name.c_str()] = to_array(std::move(tensor.values), shape);
  }
  return nb::make_tuple(file.metadata, tensors);
}

std::string model_bytes(const ScoringModel& self) {
  return encode_safetensors(to_tensors(self.model()));
}

void write_model(const ScoringModel& self, const nb::bytes& name, bool onnx, bool force) {
  const std::string file = from_bytes(name);
  const Computing computing;
  cli::Outputs(force).write(file, onnx ? to_onnx(without_seen(self.model())) : model_bytes(self),
                            onnx ? "\022\007convnet" : R"({"__metadata__":{"architecture":)");
}

}  // namespace

std::unique_ptr<ScoringModel::Planned> ScoringModel::take(int threads, Index batch_size) {
  const auto found = std::ranges::find_if(idle_, [&](const auto& planned) {
    return planned->team.size() == threads && planned->batch_size == batch_size;
  });
  if (found == idle_.end()) return nullptr;
  std::unique_ptr<Planned> planned = std::move(*found);
  idle_.erase(found);
  return planned;
}

void bind_models(nb::module_& module) {
  using namespace nb::literals;
  const nb::module_ numpy = nb::module_::import_("numpy");
  make_empty = nb::object(numpy.attr("empty")).release();
  float_type = numpy.attr("dtype")("float32").release();
  int_type = numpy.attr("dtype")("int64").release();
  module.attr("SCORES") = MapId{scores};
  module.attr("PROBABILITIES") = MapId{probabilities};
  module.attr("BEST_CLASSES") = MapId{best_classes};
  nb::enum_<Fitting>(module, "Fitting")
      .value("automatic", Fitting::automatic)
      .value("always", Fitting::always)
      .value("never", Fitting::never);
  nb::class_<ScoringModel>(module, "Model")
      .def_static("load",
                  [](const nb::bytes& name) {
                    const std::string file = from_bytes(name);
                    const Computing computing;
                    return ScoringModel(load_model(file));
                  })
      .def_static("decode",
                  [](const nb::bytes& bytes) {
                    constexpr std::string_view name = "the pickled model";
                    return ScoringModel(
                        model_from_tensors(decode_safetensors(from_bytes(bytes), name), name));
                  })
      .def("encode", [](const ScoringModel& self) { return to_bytes(model_bytes(self)); })
      .def("write", write_model)
      .def("contents", contents)
      .def("answer_array", answer_array, "array"_a, "wanted"_a, "fit"_a, "threads"_a,
           "control"_a.none())
      .def("answer_files", answer_files)
      .def("map_named",
           [](const ScoringModel& self, const nb::bytes& name) {
             return self.model().architecture.map_named(from_bytes(name));
           })
      .def("classes", [](const ScoringModel& self) { return self.model().classes; })
      .def("input_shape",
           [](const ScoringModel& self) {
             const Shape shape = self.model().architecture.input();
             return nb::make_tuple(shape.channels, shape.height, shape.width);
           })
      .def("layer_table",
           [](const ScoringModel& self) { return to_str(layer_table(self.model().architecture)); });
}

}  // namespace convnet::python

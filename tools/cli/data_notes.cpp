#include "cli/data_notes.h"

#include "cli/note.h"
#include "core/text.h"

namespace convnet::cli {

namespace {

std::string notes_text(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += fmt::format("Note: {}\n", line);
  return text;
}

std::string loading_notes(const Data& data) {
  std::string text = notes_text(data.notes);
  for (const std::string& message : data.skipped) text += fmt::format("Skipped: {}\n", message);
  if (!data.unknown_classes.empty()) {
    text += fmt::format("Note: classes that the model was not trained on count as wrong: {}\n",
                        list_some(data.unknown_classes, 20));
  }
  return text;
}

}  // namespace

void print_notes(const Data& data) { note("{}", loading_notes(data)); }

std::string data_summary(const RunData& data) {
  return fmt::format(
      "{}: {} training, {} validation and {} test pictures of {} in {} classes\n{}{}",
      data.source->name, with_commas(data.train.size()), with_commas(data.validation.size()),
      with_commas(data.test.size()), to_string(data.shape()), data.classes(),
      loading_notes(*data.source), notes_text(data.notes));
}

void print_data_summary(const RunData& data) { note("{}", data_summary(data)); }

}  // namespace convnet::cli

#include <sstream>

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "core/text.h"
#include "doctor/doctor.h"
#include "io/json.h"

namespace convnet {
namespace doctor {
namespace {

constexpr std::size_t text_width = 100;

/// `text` after `lead`, with later lines indented as far.
std::string paragraph(const std::string& lead, const std::string& text) {
  std::string lines = lead;
  std::size_t column = lead.size();
  std::istringstream words(text);
  for (std::string word; words >> word; column += word.size() + 1) {
    if (column + word.size() >= text_width) {
      lines += '\n' + std::string(lead.size(), ' ');
      column = lead.size();
    }
    lines += ' ' + word;
  }
  return lines + '\n';
}

std::string outcome_of(const Attempt& attempt) {
  return attempt.diverged ? "diverged" : fmt::format("{:.1f}%", 100 * attempt.accuracy);
}

std::string signal_table(const Diagnosis& diagnosis) {
  std::vector<std::vector<std::string>> rows{
      {"at the start", "mean", "spread", "signal", "saturated", "dead", "gradient", "update"}};
  for (const std::string& layer : diagnosis.layer_names) {
    auto& row = rows.emplace_back(1, layer);
    for (int column = 0; column <= static_cast<int>(Statistic::update_ratio); ++column) {
      const auto statistic = static_cast<Statistic>(column);
      const auto value = find_statistic(
          statistic < Statistic::gradient_norm ? diagnosis.layers : diagnosis.before.at_start,
          layer, statistic);
      const bool is_share = statistic == Statistic::saturated || statistic == Statistic::dead;
      row.push_back(!value     ? "-"
                    : is_share ? fmt::format("{:.0f}%", 100 * *value)
                               : fmt::format("{:.2g}", *value));
    }
  }
  return format_table(rows, "<>");
}

std::string attempt_table(const Diagnosis& diagnosis) {
  std::vector<std::vector<std::string>> rows{
      {"accuracy", fmt::format("after {} steps, on {} pictures", with_commas(diagnosis.trial_steps),
                               with_commas(diagnosis.judged_pictures))},
      {outcome_of(diagnosis.before), "the config as it is"}};
  for (const Attempt& attempt : diagnosis.attempts) {
    rows.push_back({outcome_of(attempt), fmt::format("{}", fmt::join(attempt.settings, " "))});
  }
  return format_table(rows, "><");
}

nlohmann::ordered_json json_of(const Attempt& attempt) {
  nlohmann::ordered_json json{
      {"settings", attempt.settings}, {"diverged", attempt.diverged}, {"accuracy", nullptr}};
  if (!attempt.diverged) json["accuracy"] = attempt.accuracy;
  return json;
}

}  // namespace
}  // namespace doctor

std::string to_text(const Diagnosis& diagnosis) {
  using namespace doctor;
  std::string text = signal_table(diagnosis) + '\n' + attempt_table(diagnosis) + '\n';
  for (const Check& check : diagnosis.checks) {
    text +=
        paragraph(fmt::format("{:<5}{:<14}", check.passed ? "ok" : "BAD", check.name), check.text);
  }
  text += '\n';
  if (diagnosis.healthy) {
    return text + fmt::format("Healthy: it reaches {} in {} steps.\n", outcome_of(diagnosis.before),
                              with_commas(diagnosis.trial_steps));
  }
  for (const Finding& finding : diagnosis.findings) text += paragraph("Cause:", finding.text);
  if (!diagnosis.note.empty()) text += paragraph("Note: ", diagnosis.note);
  if (!diagnosis.after) return text + "No change of settings that was tried mends it.\n";
  return text + fmt::format("Fix:   --set {}\n       In {} steps: before, {}; after, {}.\n",
                            fmt::join(diagnosis.after->settings, " --set "),
                            with_commas(diagnosis.trial_steps), outcome_of(diagnosis.before),
                            outcome_of(*diagnosis.after));
}

std::string to_json_text(const Diagnosis& diagnosis) {
  using Json = nlohmann::ordered_json;
  Json json{{"healthy", diagnosis.healthy},
            {"findings", Json::array()},
            {"fix", diagnosis.after.value_or(Attempt{}).settings},
            {"before", doctor::json_of(diagnosis.before)},
            {"after", diagnosis.after ? doctor::json_of(*diagnosis.after) : Json()},
            {"note", diagnosis.note},
            {"steps", diagnosis.trial_steps},
            {"layers", diagnosis.layers}};
  for (const Finding& finding : diagnosis.findings) {
    json["findings"].push_back({{"cause", finding.cause},
                                {"layer", finding.layer ? Json(*finding.layer) : Json()},
                                {"text", finding.text}});
  }
  for (const Check& check : diagnosis.checks) {
    json["checks"].push_back(
        {{"name", check.name}, {"passed", check.passed}, {"text", check.text}});
  }
  for (const Attempt& attempt : diagnosis.attempts) {
    json["attempts"].push_back(doctor::json_of(attempt));
  }
  return json_text(json);
}

}  // namespace convnet

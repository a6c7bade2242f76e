#pragma once

#include <string>

#include "sweep/summary.h"

// One comparison or effect in plain words.
namespace convnet {

std::string conclusion_of(const Summary& summary, const Comparison& comparison, const ArmSummary& a,
                          const ArmSummary& b);
std::string conclusion_of(const Summary& summary, const Effect& effect);

/// The same in a few words, for a title.
std::string short_verdict(const Summary& summary, const Comparison& pair);
std::string short_verdict(const Summary& summary, const Effect& effect);

/// The verdict's name; "not yet" for one that waits for the sweep to end.
std::string verdict_word(const Summary& summary, const Comparison& comparison);

/// Who leads on validation after the first epoch, and after the last.
std::string course_of(const Summary& summary, const Comparison& comparison);

/// How many of an arm's runs failed; and a sentence, with a space before it, on what to do.
std::string failure_count(const ArmSummary& arm);
std::string doctor_hint(const ArmSummary& arm);

/// One of an effect's values, with its key unless it speaks for itself.
std::string value_name(const Summary& summary, const std::string& value);

}  // namespace convnet

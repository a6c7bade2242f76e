#pragma once

#include <span>

#include "doctor/doctor.h"

namespace convnet::doctor {

using Flags = std::vector<std::string>;

inline Flags operator+(Flags first, const Flags& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// What leaves the pictures as they are, both in training and in scoring.
Flags no_augmentation();

/// Short runs of one config under changed settings, all on the same pictures.
class Trials {
 public:
  Trials(ConfigText text, const RunData& data, Team& team,
         std::function<void(Index, Index)> progress);

  /// Side by side, one a thread.
  std::vector<Attempt> run(std::span<const Flags> changes);
  /// A run that is trained and scored on the same few pictures, without augmentation.
  Attempt memorise(const Samples& few) const;

  /// What the runs may train on, and what they are scored on.
  const Samples& pool() const { return pool_; }
  const Samples& judged() const { return judged_; }
  Index steps() const { return steps_; }

 private:
  Attempt attempt(const Flags& flags, const Samples& pool, const Samples& judged, Index batch,
                  Index steps, Team& team) const;

  ConfigText text_;
  const RunData& data_;
  Team& team_;
  std::function<void(Index, Index)> progress_;
  std::shared_ptr<const Parent> parent_;
  Samples pool_;
  Samples judged_;
  Index batch_ = 0;
  Index longest_steps_ = 0;
  Index steps_ = 0;
  Index runs_ = 0;
};

Config with_flags(ConfigText text, const Flags& flags);

}  // namespace convnet::doctor

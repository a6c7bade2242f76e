#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "convnet/model/config.h"

// How layer sections are named, and how they refer to one another.
namespace convnet {

/// The names that a list of layer sections answers to. Only their kinds and own names are read.
class SectionNames {
 public:
  explicit SectionNames(std::span<const LayerConfig> layers);

  /// Such as "conv4", counting the sections of its kind.
  const std::string& address(Index section) const { return addresses_[section]; }
  /// Its own name if it has one, else its address.
  const std::string& name(Index section) const { return names_[section]; }
  /// By own name or address, or by kind alone where there is one section of it.
  std::optional<Index> find(std::string_view name) const;
  /// What there is, for a message about a name that is not found.
  std::string hint(std::string_view name) const;

 private:
  std::vector<std::string> addresses_;
  std::vector<std::string> names_;
};

struct SectionLinks {
  /// As SectionNames::name.
  std::string name;
  /// 0 is the input, and i + 1 the output of section i.
  Index from = 0;
  std::optional<Index> add;
};

/// Refuses a name that is taken, a reference to no earlier section, and a section left unused.
std::vector<SectionLinks> link_sections(std::span<const LayerConfig> layers);

/// What `freeze` asks for.
struct FrozenSections {
  /// One for each of Config::layers.
  std::vector<bool> named;
  bool hidden = false;
};

/// Refuses a name that is not that of a section with weights.
FrozenSections frozen_sections(const Config& config);

}  // namespace convnet

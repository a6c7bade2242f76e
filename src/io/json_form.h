#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <string>

#include <nlohmann/json.hpp>

#include "convnet/core/error.h"
#include "convnet/core/names.h"
#include "io/json.h"

namespace convnet {

/// How a type stands in our JSON files. A record's has `members(member, record)`, which calls
/// `member(key, value)` for each and serves both directions. Any other has `write` and `read`.
template <typename T>
struct JsonForm {};

template <typename T>
concept JsonScalar = std::is_arithmetic_v<T> || std::same_as<T, std::string>;
template <typename T>
concept JsonOptional = requires(T value) { value.has_value(); };
template <typename T>
concept JsonMap = requires { typename T::mapped_type; };

template <typename T>
nlohmann::ordered_json write_json(const T& value);

/// Adds a record's members to an object.
template <typename T>
void write_members(nlohmann::ordered_json& json, const T& record) {
  JsonForm<T>::members([&](const char* key, const auto& it) { json[key] = write_json(it); },
                       record);
}

template <typename T>
nlohmann::ordered_json write_json(const T& value) {
  nlohmann::ordered_json json;
  if constexpr (requires { JsonForm<T>::write(value); }) {
    json = JsonForm<T>::write(value);
  } else if constexpr (JsonScalar<T> || JsonMap<T>) {
    json = value;
  } else if constexpr (Named<T>) {
    json = to_string(value);
  } else if constexpr (JsonOptional<T>) {
    if (value) json = write_json(*value);
  } else if constexpr (std::ranges::range<T>) {
    json = nlohmann::ordered_json::array();
    for (const auto& item : value) json.push_back(write_json(item));
  } else {
    write_members(json, value);
  }
  return json;
}

/// `value` must be as newly made.
template <typename T>
void read_json(T& value, const nlohmann::json& json) {
  if constexpr (requires { JsonForm<T>::read(value, json); }) {
    JsonForm<T>::read(value, json);
  } else if constexpr (std::same_as<T, double>) {
    value = json.is_null() ? NAN : json.get<double>();  // JSON writes NaN as null
  } else if constexpr (JsonScalar<T>) {
    json.get_to(value);
  } else if constexpr (Named<T>) {
    const auto name = json.get<std::string>();
    const auto* found = std::ranges::find(names_of<T>, name);
    if (found == names_of<T>.end()) throw InputError("'{:.40}' means nothing here", name);
    value = static_cast<T>(found - names_of<T>.begin());
  } else if constexpr (JsonOptional<T>) {
    if (!json.is_null()) read_json(value.emplace(), json);
  } else if constexpr (JsonMap<T>) {
    for (const auto& item : json.items()) read_json(value[item.key()], item.value());
  } else if constexpr (std::ranges::range<T>) {
    for (const nlohmann::json& item : json) read_json(value.emplace_back(), item);
  } else {
    JsonForm<T>::members([&](const char* key, auto& it) { read_json(it, json.at(key)); }, value);
  }
}

/// What `read` makes of a file's JSON. Whatever it throws becomes a refusal that starts with
/// `name`.
auto parse_json_with(std::string_view text, std::string_view name, const auto& read) {
  nlohmann::json json = parse_json(text, name);
  try {
    return read(std::move(json));
  } catch (const std::exception& error) {
    throw InputError("{} cannot be read: {:.200}", name, error.what());
  }
}

/// The file's version, from 1 to `newest`.
inline int check_format_version(const nlohmann::json& json, int newest) {
  const int version = json.at("format_version");
  if (version < 1 || version > newest) {
    throw InputError("it has format version {}, and this build reads up to version {}", version,
                     newest);
  }
  return version;
}

}  // namespace convnet

// MLIR's pipeline options, which can also be set one at a time from a user's
// text. Declaring an option is all that it takes.

#pragma once

#include "mlir/Pass/PassOptions.h"
#include "llvm/Support/Error.h"

namespace plait {

/// How options spell each value of a type, from zero up. An enum has an
/// overload beside it.
llvm::SmallVector<llvm::StringRef> getSpellings(bool);

template <typename Enum>
llvm::StringRef spellingOf(Enum value) {
  return getSpellings(value)[static_cast<size_t>(value)];
}

/// The text that `parseFromString` and plait-opt read back.
std::string toString(const mlir::detail::PassOptions &options);

namespace parsing {

/// Parses and prints an enum by its spellings. `llvm::cl::values` would not do:
/// a ListOption parses elements with a second parser, which never gets them.
template <typename Enum>
struct EnumParser : llvm::cl::parser<Enum> {
  using llvm::cl::parser<Enum>::parser;

  void initialize() {
    for (auto [index, name] : llvm::enumerate(getSpellings(Enum())))
      this->addLiteralOption(name, static_cast<Enum>(index), "");
  }
  static void print(llvm::raw_ostream &os, Enum value) {
    os << spellingOf(value);
  }
};

template <typename T>
using ParserOf =
    std::conditional_t<std::is_enum_v<T>, EnumParser<T>, llvm::cl::parser<T>>;

// In these, `name` is the option's, for the error.

llvm::Expected<std::string> parseText(llvm::StringRef name,
                                      llvm::StringRef text);
llvm::Expected<size_t> parseChoice(llvm::StringRef name, llvm::StringRef text,
                                   llvm::ArrayRef<llvm::StringRef> spellings);
/// Calls `add` for each item between commas, until one fails.
llvm::Error parseItems(llvm::StringRef name, llvm::StringRef text,
                       llvm::function_ref<llvm::Error(llvm::StringRef)> add);

/// Hands the value to `keep`, unless the text is wrong.
template <typename T>
llvm::Error parseValue(llvm::StringRef name, llvm::StringRef text,
                       llvm::function_ref<void(const T &)> keep) {
  auto value = [&] {
    if constexpr (std::is_same_v<T, std::string>)
      return parseText(name, text);
    else
      return parseChoice(name, text, getSpellings(T()));
  }();
  if (!value)
    return value.takeError();
  keep(static_cast<T>(*value));
  return llvm::Error::success();
}

} // namespace parsing

/// Unlike `parseFromString`, it takes the text literally and prints nothing.
struct OptionSetter {
  llvm::StringRef name;
  std::function<llvm::Error(llvm::StringRef)> set;
};

/// An option's type is bool, std::string or an enum with spellings.
template <typename Derived>
struct OptionSet : mlir::PassPipelineOptions<Derived> {
  template <typename T>
  struct Option : mlir::detail::PassOptions::Option<T, parsing::ParserOf<T>> {
    using Base = mlir::detail::PassOptions::Option<T, parsing::ParserOf<T>>;
    using Base::operator=;

    Option(OptionSet &owner, llvm::StringRef name, llvm::StringRef help,
           const T &initial = T())
        : Base(owner, name, llvm::cl::desc(help), llvm::cl::init(initial)) {
      owner.setters.push_back(
          {name, [this](llvm::StringRef text) { return set(text); }});
    }

    llvm::Error set(llvm::StringRef text) {
      return parsing::parseValue<T>(this->ArgStr, text,
                                    [&](const T &value) { *this = value; });
    }
  };

  template <typename T>
  struct ListOption
      : mlir::detail::PassOptions::ListOption<T, parsing::ParserOf<T>> {
    using Base = mlir::detail::PassOptions::ListOption<T, parsing::ParserOf<T>>;
    using Base::operator=;

    ListOption(OptionSet &owner, llvm::StringRef name, llvm::StringRef help)
        : Base(owner, name, llvm::cl::desc(help)) {
      owner.setters.push_back(
          {name, [this](llvm::StringRef text) { return append(text); }});
    }

    llvm::Error append(llvm::StringRef text) {
      if (this->isDefaultAssigned()) {
        this->clear();
        this->overwriteDefault();
      }
      return parsing::parseItems(this->ArgStr, text, [&](llvm::StringRef item) {
        return parsing::parseValue<T>(this->ArgStr, item, [&](const T &value) {
          this->push_back(value);
        });
      });
    }
  };

  /// In the order of declaration.
  std::vector<OptionSetter> setters;
};

} // namespace plait

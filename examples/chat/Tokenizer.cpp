#include "Tokenizer.h"

#include <nlohmann/json.hpp>
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <fstream>
#include <memory>

/// The file writes each byte as a character that prints: its own if it can, and
/// else the next from U+0100 on.
static std::string toBytes(std::string_view text) {
  static const std::string kUnprintable = [] {
    std::string bytes;
    for (int byte = 0; byte < 256; ++byte)
      if (byte <= ' ' || (byte >= 127 && byte <= 160) || byte == 173)
        bytes += static_cast<char>(byte);
    return bytes;
  }();
  std::string bytes;
  for (size_t at = 0; at < text.size(); ++at) {
    int code = static_cast<unsigned char>(text[at]);
    if (code >= 0x80)
      code = (code & 0x1F) << 6 | (text.at(++at) & 0x3F);
    bytes += code < 256 ? static_cast<char>(code) : kUnprintable.at(code - 256);
  }
  return bytes;
}

Tokenizer::Tokenizer(const std::string &path) {
  std::ifstream file(path);
  if (!file)
    throw std::runtime_error("cannot open " + path);
  nlohmann::json model = nlohmann::json::parse(file).at("model");
  spellings.resize(model.at("vocab").size());
  for (const auto &entry : model.at("vocab").items()) {
    auto number = entry.value().get<int32_t>();
    numbers[spellings.at(number) = toBytes(entry.key())] = number;
  }
  for (const nlohmann::json &merge : model.at("merges")) {
    auto text = merge.get<std::string>();
    size_t space = text.find(' ');
    ranks.try_emplace(
        {toBytes(text.substr(0, space)), toBytes(text.substr(space + 1))},
        ranks.size());
  }
}

void Tokenizer::encodeWord(std::string_view word,
                           std::vector<int32_t> &tokens) const {
  std::vector<std::string> parts;
  for (char byte : word)
    if (numbers.contains(std::string(1, byte)))
      parts.emplace_back(1, byte);
  while (true) {
    size_t best = 0, lowest = SIZE_MAX;
    for (size_t second = 1; second < parts.size(); ++second)
      if (auto pair = ranks.find({parts[second - 1], parts[second]});
          pair != ranks.end() && pair->second < lowest)
        std::tie(best, lowest) = std::pair(second, pair->second);
    if (best == 0)
      break;
    parts[best - 1] += parts[best];
    parts.erase(parts.begin() + best);
  }
  for (const std::string &part : parts)
    tokens.push_back(find(part));
}

void Tokenizer::encode(std::string_view text,
                       std::vector<int32_t> &tokens) const {
  // Endings, words, single digits, punctuation and spaces.
  static constexpr std::string_view kPattern =
      R"('(?:[stmd]|re|ve|ll)| ?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+|\s+(?![^\s\p{N}])|\s+)";
  int problem = 0;
  size_t place = 0;
  std::unique_ptr<pcre2_code, decltype(&pcre2_code_free)> pattern(
      pcre2_compile(reinterpret_cast<PCRE2_SPTR>(kPattern.data()),
                    kPattern.size(), PCRE2_UCP | PCRE2_MATCH_INVALID_UTF,
                    &problem, &place, nullptr),
      pcre2_code_free);
  std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> match(
      pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
  const size_t *span = pcre2_get_ovector_pointer(match.get());
  for (size_t from = 0;
       pcre2_match(pattern.get(), reinterpret_cast<PCRE2_SPTR>(text.data()),
                   text.size(), from, 0, match.get(), nullptr) > 0;
       from = span[1])
    encodeWord(text.substr(span[0], span[1] - span[0]), tokens);
}

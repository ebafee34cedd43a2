// SmolLM2's byte-pair encoding, from its tokenizer.json.

#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

class Tokenizer {
public:
  explicit Tokenizer(const std::string &path);

  /// Takes all of `text` literally, the names of special tokens too.
  void encode(std::string_view text, std::vector<int32_t> &tokens) const;
  const std::string &bytesOf(int32_t token) const {
    return spellings.at(token);
  }
  int32_t find(const std::string &bytes) const { return numbers.at(bytes); }

private:
  void encodeWord(std::string_view word, std::vector<int32_t> &tokens) const;

  std::vector<std::string> spellings;
  std::map<std::string, int32_t, std::less<>> numbers;
  /// Of each pair that merges. The lowest merges first.
  std::map<std::pair<std::string, std::string>, size_t> ranks;
};

// Chats with SmolLM2, from the folder that smollm2.py writes. `prefill` reads a
// message and `decode` writes the answer, over one cache in the session.

#include "Tokenizer.h"

#include <plait/plait.hpp>

#include <iostream>

namespace {

class Chat {
public:
  explicit Chat(const std::string &folder)
      : tokenizer(folder + "/tokenizer.json"),
        executable(plait::Executable::load(folder + "/chat.plait")),
        session(executable), context(session.state(0).shape[0]),
        piece(executable.function("prefill").symbols[0]->max) {
    addTurn("system", "You are a helpful assistant.");
  }

  void answer(std::string_view message) {
    constexpr int kMaxAnswer = 256;
    addTurn("user", message);
    openTurn("assistant");
    if (position + std::ssize(unread) >= context)
      throw std::runtime_error("the conversation has passed the limit of " +
                               std::to_string(context) + " tokens");
    int32_t token = prefill();
    for (int count = 0;
         token != end && count < kMaxAnswer && position < context; ++count) {
      std::cout << tokenizer.bytesOf(token) << std::flush;
      token = decode(token);
    }
    std::cout << "\n";
    closeTurn();
  }

private:
  void openTurn(std::string_view role, std::string_view text = "") {
    unread.push_back(tokenizer.find("<|im_start|>"));
    tokenizer.encode(std::string(role) + "\n" + std::string(text), unread);
  }
  void closeTurn() {
    unread.push_back(end);
    tokenizer.encode("\n", unread);
  }
  void addTurn(std::string_view role, std::string_view text) {
    openTurn(role, text);
    closeTurn();
  }

  int32_t prefill() {
    int32_t next = 0;
    for (std::span rest(unread); !rest.empty();) {
      int64_t shape[] = {std::min<int64_t>(std::ssize(rest), piece)};
      session.select("prefill").call(
          {plait::view(rest.data(), shape), plait::view(&position)},
          {plait::view(&next)});
      position += static_cast<int32_t>(shape[0]);
      rest = rest.subspan(shape[0]);
    }
    unread.clear();
    return next;
  }

  int32_t decode(int32_t token) {
    int32_t next = 0;
    session.select("decode").call({plait::view(&token), plait::view(&position)},
                                  {plait::view(&next)});
    ++position;
    return next;
  }

  Tokenizer tokenizer;
  plait::Executable executable;
  plait::Session session;
  /// The most tokens in the cache, and in one call.
  int64_t context, piece;
  int32_t end = tokenizer.find("<|im_end|>"), position = 0;
  std::vector<int32_t> unread;
};

} // namespace

int main(int argc, char **argv) {
  if (argc != 2) {
    std::cerr << "usage: chat FOLDER\n";
    return 2;
  }
  try {
    Chat chat(argv[1]);
    for (std::string line; std::cerr << "> " && std::getline(std::cin, line);)
      chat.answer(line);
  } catch (const std::exception &error) {
    std::cerr << "error: " << error.what() << "\n";
    return 1;
  }
}

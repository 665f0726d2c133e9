// usage: json ROUNDS
// Builds a document, prints it, parses it again and walks it.
#include <nlohmann/json.hpp>

#include <cstdio>
#include <string>

using nlohmann::json;

static json makeDocument() {
  json Orders = json::array();
  for (int I = 0; I < 500; ++I)
    Orders.push_back({{"id", I},
                      {"customer", "customer \"" + std::to_string(I * 7) + '"'},
                      {"price", I * 1.37},
                      {"paid", I % 3 == 0},
                      {"items", {I, I + 1, {{"note", nullptr}}}}});
  return Orders;
}

static size_t weigh(const json &Value) {
  if (Value.is_string())
    return Value.get_ref<const std::string &>().size();
  size_t Weight = 1;
  if (Value.is_structured())
    for (const json &Element : Value)
      Weight += weigh(Element);
  return Weight;
}

int main(int Argc, char **Argv) try {
  if (Argc != 2)
    return 2;
  size_t Total = 0;
  for (int Rounds = std::stoi(Argv[1]); Rounds > 0; --Rounds) {
    json Document = makeDocument();
    std::string Text = Document.dump(2);
    json Parsed = json::parse(Text);
    Total += Text.size() + weigh(Parsed) + (Parsed == Document);
  }
  std::printf("%zu\n", Total);
} catch (const std::exception &Error) {
  std::puts(Error.what());
  return 1;
}

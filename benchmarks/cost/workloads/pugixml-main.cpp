// usage: pugixml ROUNDS
// Builds a document, prints it, parses it again and queries it with XPath.
#include <pugixml.hpp>

#include <cstdio>
#include <cstdlib>
#include <sstream>

static std::string writeOrders() {
  pugi::xml_document Document;
  pugi::xml_node Orders = Document.append_child("orders");
  for (int I = 0; I < 500; ++I) {
    pugi::xml_node Order = Orders.append_child("order");
    Order.append_attribute("id") = I;
    Order.append_attribute("paid") = I % 3 == 0;
    Order.append_child("customer").text() = I % 7 ? "Smith & Sons" : "<none>";
    for (int K = 0; K < I % 4; ++K)
      Order.append_child("item").append_attribute("count") = I + K;
  }
  std::ostringstream Text;
  Document.save(Text);
  return Text.str();
}

int main(int Argc, char **Argv) {
  if (Argc != 2)
    return 2;
  size_t Total = 0;
  for (long Rounds = std::strtol(Argv[1], nullptr, 10); Rounds > 0; --Rounds) {
    pugi::xml_document Document;
    if (!Document.load_string(writeOrders().c_str()))
      return 1;
    for (const char *Query :
         {"//order[@paid='true']/item", "//order[count(item) > 1]/@id",
          "//customer[contains(., 'Sons')]/following-sibling::item[last()]",
          "/orders/order[position() mod 5 = 0] | //item/.."})
      Total += Document.select_nodes(Query).size();
  }
  std::printf("%zu\n", Total);
}

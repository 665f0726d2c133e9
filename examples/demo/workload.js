// What scripts/demo profiles: a few seconds of sorting, JSON, regular
// expressions and exceptions, with many calls into the C library.
var seed = 1;

function random(limit) {
  seed = (seed * 48271) % 2147483647;
  return seed % limit;
}

function makeOrders(count) {
  var orders = [];
  for (var i = 0; i < count; i++) {
    orders.push({id: i, item: "item-" + random(500).toString(36), cents: random(100000)});
  }
  return orders;
}

function validate(order) {
  if (order.cents % 3 === 0) throw new RangeError("order " + order.id);
  return order.cents;
}

var total = 0;
for (var round = 0; round < 160; round++) {
  var text = JSON.stringify(makeOrders(2000));
  var orders = JSON.parse(text.replace(/item-([a-z0-9]+)/g, "sku-$1"));
  orders.sort(function (a, b) { return a.cents - b.cents; });
  orders.forEach(function (order) {
    try {
      total += validate(order);
    } catch (error) {
      total -= error.message.length;
    }
  });
}
"checksum " + total;

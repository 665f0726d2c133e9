// Calls, objects, arrays, sorting, strings, JSON and exceptions.
function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
function tree(depth) { return depth ? { left: tree(depth - 1), right: tree(depth - 1) } : {}; }
function count(node) { return node.left ? 1 + count(node.left) + count(node.right) : 1; }

function Vector(x, y) { this.x = x; this.y = y; }
Vector.prototype.add = function (other) { return new Vector(this.x + other.x, this.y + other.y); };

var seed = 1;
function random() { return seed = seed * 16807 % 2147483647; }

function round() {
  var sum = fib(17) + count(tree(9)), i;

  var position = new Vector(0, 0);
  for (i = 0; i < 1000; i++) position = position.add(new Vector(i % 7, i % 5));
  sum += position.x + position.y;

  var numbers = [];
  for (i = 0; i < 400; i++) numbers.push(random() % 100000);
  numbers.sort(function (a, b) { return b - a; });
  sum += numbers[100];

  var words = [], seen = {};
  for (i = 0; i < 600; i++) words.push("w" + random() % 200);
  var text = words.join(" ");
  text.split(" ").forEach(function (word) { seen[word] = (seen[word] || 0) + 1; });
  sum += Object.keys(JSON.parse(JSON.stringify(seen))).length;
  sum += text.replace(/1/g, "one").toUpperCase().length;

  for (i = 0; i < 200; i++) {
    try { if (i % 10 === 0) throw new Error("tenth"); } catch (error) { sum++; }
  }
  return sum;
}

function main(rounds) {
  var sum = 0;
  while (rounds--) sum += round();
  return sum;
}

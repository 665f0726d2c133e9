-- Calls, closures, tables, sorting, strings and errors. usage: lua mix.lua ROUNDS
local function fib(n)
  if n < 2 then return n end
  return fib(n - 1) + fib(n - 2)
end

local function tree(depth)
  if depth == 0 then return {} end
  return { tree(depth - 1), tree(depth - 1) }
end

local function count(node)
  if not node[1] then return 1 end
  return 1 + count(node[1]) + count(node[2])
end

local Vector = {}
Vector.__index = Vector
local function vector(x, y) return setmetatable({ x = x, y = y }, Vector) end
Vector.__add = function(a, b) return vector(a.x + b.x, a.y + b.y) end
function Vector:length() return math.floor(math.sqrt(self.x ^ 2 + self.y ^ 2)) end

local seed = 1
local function random()
  seed = seed * 16807 % 2147483647
  return seed
end

local sum = 0
for _ = 1, tonumber(arg[1]) do
  sum = sum + fib(20) + count(tree(11))

  local position = vector(0, 0)
  for i = 1, 3000 do position = position + vector(i % 7, i % 5) end
  sum = sum + position:length()

  local numbers = {}
  for i = 1, 2000 do numbers[i] = random() % 100000 end
  table.sort(numbers, function(a, b) return a > b end)
  sum = sum + numbers[100]

  local words, seen = {}, {}
  for i = 1, 2000 do words[i] = string.format("w%d", random() % 500) end
  local text = table.concat(words, " ")
  for word in text:gmatch("%w+") do seen[word] = (seen[word] or 0) + 1 end
  for word, times in pairs(seen) do sum = sum + #word * times end
  sum = sum + #text:gsub("1", "one"):upper()

  for i = 1, 500 do
    if not pcall(function() if i % 10 == 0 then error("tenth") end end) then sum = sum + 1 end
  end
end
print(sum)

// Finds the method in a long C++ or Rust name, so that it can be shown first.

export interface NameParts {
  /** Such as `std::map<…>::`. */
  scope: string;
  method: string;
  /** The method's template arguments, parameters and qualifiers. */
  rest: string;
}

/** `operator<<int>` is operator< with an argument. A space begins a conversion. */
const SYMBOL = /<=>|<<(?![\w:])=?|>>=?|->\*?|\+\+|--|&&|\|\||[-+*/%^&|~!=<>,]=?/;
const OPERATOR =
    new RegExp(String.raw`operator(\(\)|\[\]| (new|delete)(\[\])?|${SYMBOL.source}| )`, 'y');
/** What follows the parameters of a function that something is local to. */
const LOCAL_TO = /( const| volatile| &&?)*::/y;
const CLOSERS: Record<string, string> = {
  '<': '>',
  '(': ')',
  '[': ']',
  '{': '}'
};

function matchAt(pattern: RegExp, text: string, at: number): string {
  pattern.lastIndex = at;
  return pattern.exec(text)?.[0] ?? '';
}

/** Returns the position after the bracket that closes the one at `open`. */
function skipBrackets(name: string, open: number): number {
  const expected = [CLOSERS[name[open]]];
  let at = open + 1;
  for (; at < name.length && expected.length; ++at) {
    const letter = name[at], closer = expected[expected.length - 1];
    // Within parentheses, < may be a comparison; and -> closes nothing.
    if (letter === closer && !(letter === '>' && name[at - 1] === '-'))
      expected.pop();
    else if (letter in CLOSERS && (letter !== '<' || closer === '>'))
      expected.push(CLOSERS[letter]);
  }
  return at;
}

export function splitName(name: string): NameParts {
  if (!name.includes('::') && !/[\w>]\(/.test(name)) return {scope: '', method: name, rest: ''};
  // `word` is the part being read, and `tail` its brackets, abridged.
  let scope = '', word = '', tail = '', tailAt = name.length;
  for (let at = 0; at < name.length;) {
    const letter = name[at];
    const operator = word ? '' : matchAt(OPERATOR, name, at);
    let next = at + 1;
    if (operator) {
      word = operator;
      next = at + operator.length;
    } else if (name.startsWith('::<', at)) {  // Rust's arguments of a function
      next = at + 2;
    } else if (name.startsWith('::', at)) {
      scope += `${word}${tail}::`;
      word = tail = '';
      next = at + 2;
    } else if (letter in CLOSERS) {
      next = skipBrackets(name, at);
      if (!word || word === 'decltype' || /[.:]$/.test(word)) {
        // (anonymous namespace), {closure#0}, <T as Trait>, Go's (*T)
        word += name.slice(at, next);
      } else {
        tailAt = tail ? tailAt : at;
        tail += letter === '<' ? '<…>' : letter === '(' ? '()' : '';
        if (letter === '(' && !matchAt(LOCAL_TO, name, next)) break;
        next += Math.max(0, matchAt(LOCAL_TO, name, next).length - 2);
      }
    } else if (letter === ' ' && name.includes('>(', at) && !word.startsWith('operator')) {
      scope = word = tail = '';  // That was a template's return type.
    } else {
      word += letter;
    }
    at = next;
  }
  if (!word) return {scope: '', method: name, rest: ''};
  return {scope, method: word, rest: tail ? name.slice(tailAt) : ''};
}

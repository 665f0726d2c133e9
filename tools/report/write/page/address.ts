// What the reader has chosen. It lives in the address, so that Back and links
// work, and names things by what they are called, so that a link outlasts the
// profile that it was made for. An empty value asks for the default.

const BLANK = {
  measure: '',
  thread: '',
  /** In seconds. */
  from: '',
  to: '',
  search: '',
  pattern: '',
  sort: '',
  function: '',
  view: '',
  fold: '',
  /** The functions on the way to the zoomed box, one to a line. */
  zoom: '',
};

export type Choices = typeof BLANK;

/** Changes some choices. Back skips a change that is `passing`. */
export type Choose = (changes: Partial<Choices>, passing?: boolean) => void;

export function readAddress(): Choices {
  const given = new URLSearchParams(location.hash.slice(1));
  const choices = {...BLANK};
  for (const key of Object.keys(BLANK) as (keyof Choices)[]) choices[key] = given.get(key) ?? '';
  return choices;
}

export function writeAddress(choices: Choices, passing: boolean): void {
  const given = Object.entries(choices).filter(([, value]) => value);
  const address = `#${new URLSearchParams(given)}`;
  if (address === (location.hash || '#')) return;
  if (passing)
    history.replaceState(null, '', address);
  else
    history.pushState(null, '', address);
}

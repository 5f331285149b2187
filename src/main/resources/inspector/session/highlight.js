// Marks a search's words in a text. The service matches word forms and parts of names, so this does too, roughly.
import { h } from '../dom.js';

const COMMON = /^(?:the|and|for|was|are|did|does|what|which|who|why|how|when|where|that|this|with|from|[a-z]{1,2})$/i;
const MOST_MARKS_OF_A_TERM = 200;
const NEARBY_CHARACTERS = 200;

/** Drops accents, and keeps every character in its place. */
const plain = (text) => text.replace(/[\u00c0-\u04ff]/g, (letter) => letter.normalize('NFD')[0]);
const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** Scripts without spaces are matched in pairs of letters, and other words by their start. */
function forms(word) {
  if (/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}]/u.test(word)) {
    return [...word].slice(1).map((letter, i) => [...word][i] + letter);
  }
  return /^\p{L}{5,}$/u.test(word) ? `${[...word].slice(0, Math.max(4, word.length - 3)).join('')}\\p{Ll}{0,8}` : word;
}

function terms(query) {
  const words = query.split(/\s+/);
  const pieces = query
    .split(/[^\p{L}\p{M}\p{N}]+|(?<=\p{Ll})(?=\p{Lu})/u)
    .filter((piece) => piece && !COMMON.test(piece));
  const telling = words.filter((word) => !COMMON.test(word));
  return [...new Set([...(telling.length > 0 ? telling : words).map(literal), ...pieces.flatMap(forms)])];
}

/** Where the patterns match, in order and without overlaps. */
function places(text, patterns) {
  const found = [];
  patterns.forEach((pattern, term) => {
    let marks = 0;
    for (const match of text.matchAll(new RegExp(pattern, 'giu'))) {
      found.push({ term, start: match.index, end: match.index + match[0].length });
      if (++marks === MOST_MARKS_OF_A_TERM) break;
    }
  });
  const apart = [];
  for (const place of found.sort((a, b) => a.start - b.start || b.end - a.end)) {
    if (place.start >= (apart.at(-1)?.end ?? 0)) apart.push(place);
  }
  return apart;
}

/** The text as nodes. Each mark has a `data-score`: the whole phrase is best, and then many different words close by. */
export function highlighted(text, query) {
  const wanted = plain(query ?? '').trim();
  if (!wanted) return text;
  const searched = plain(text);
  const phrases = places(searched, [wanted.split(/\s+/).map(literal).join('\\s+')]);
  const found = phrases.length > 0 ? phrases : places(searched, terms(wanted));
  const nodes = found.map(({ start, end }, i) => {
    const nearby = found.slice(i, i + 20).filter((other) => other.start < start + NEARBY_CHARACTERS);
    const score = phrases.length > 0 ? Number.MAX_SAFE_INTEGER : new Set(nearby.map((other) => other.term)).size;
    return [text.slice(found[i - 1]?.end ?? 0, start), h('mark', { 'data-score': score }, text.slice(start, end))];
  });
  return [nodes, text.slice(found.at(-1)?.end ?? 0)];
}

export function bestMark(element) {
  return [...element.querySelectorAll('mark')].sort((a, b) => b.dataset.score - a.dataset.score)[0];
}

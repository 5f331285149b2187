// Session ids: how they are shown, and what they tell of tenants and conversations.

const UNSEEN = /^\s+|\s+$|\s{2,}|^[\p{Z}\p{C}\p{M}\p{Default_Ignorable_Code_Point}]+$/gu;

/** An id with the characters spelled out that a page would swallow. */
export const visible = (id) =>
  id.replace(UNSEEN, (run) =>
    [...run].map((each) => (each === ' ' ? '␣' : `\\u{${each.codePointAt(0).toString(16)}}`)).join(''),
  );

/** The longest of the caller's tenants that the id starts with, or else the caller's own prefix. */
export const tenantOf = (id, caller) => caller.tenants.findLast((tenant) => id.startsWith(tenant)) ?? caller.prefix;

/** The id that a session's relatives all start with. The proxy names a sub-agent `client/SESSION/AGENT`. */
export function conversationOf(session, caller) {
  const id = session.branch?.of ?? session.session_id;
  const tenant = tenantOf(id, caller);
  const parent = /^(client\/[^/]+)\/[^/]+$/.exec(id.slice(tenant.length));
  return parent ? tenant + parent[1] : id;
}

/** What a session is to its conversation, or null for its first. */
export function relation(session, caller) {
  const subAgent = conversationOf(session, caller) !== (session.branch?.of ?? session.session_id);
  if (!session.branch) return subAgent ? 'sub-agent' : null;
  const start = session.branch.after_seq > 0 ? `after #${session.branch.after_seq}` : 'from the start';
  return `${subAgent ? "sub-agent's " : ''}branch ${start}`;
}

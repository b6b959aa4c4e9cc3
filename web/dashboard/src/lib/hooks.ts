import { useEffect, useEffectEvent, useState } from "react";

/** Follows a value once it has stood still for a moment. */
export function useSettled<T>(value: T, delay = 250): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), delay);
    return () => clearTimeout(timer);
  }, [value, delay]);
  return settled;
}

/** Acts on a key pressed with Ctrl or ⌘. */
export function useShortcut(key: string, act: () => void) {
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    if (event.key !== key || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    act();
  });
  useEffect(() => {
    const listen = (event: KeyboardEvent) => onKeyDown(event);
    document.addEventListener("keydown", listen);
    return () => document.removeEventListener("keydown", listen);
  }, []);
}

/** Keeps each item that a changing list has had, in the order of arrival, so that none takes another's place. */
export function useKept<T extends { id: string }>(present: T[]) {
  const [kept, setKept] = useState(present);
  const known = new Set(kept.map(({ id }) => id));
  const arrived = present.filter(({ id }) => !known.has(id));
  if (arrived.length > 0) setKept([...kept, ...arrived]);
  const latest = new Map(present.map((item) => [item.id, item]));
  const items = kept.map((item) => ({ item: latest.get(item.id) ?? item, gone: !latest.has(item.id) }));
  return { items, dropGone: () => setKept(present) };
}

/** Holds a list as it is while the pointer is over the element that gets the handlers. */
export function useHeld<T>(items: T[]) {
  const [held, setHeld] = useState<T[]>();
  return { items: held ?? items, onPointerEnter: () => setHeld(items), onPointerLeave: () => setHeld(undefined) };
}

/** A key that changes with the object that a page shows, but not when `rename` has announced its new name. */
export function useObjectKey(name: string) {
  const [object, setObject] = useState<{ key: number; name: string; next?: string }>({ key: 0, name });
  if (name !== object.name) setObject({ key: name === object.next ? object.key : object.key + 1, name });
  return { key: object.key, rename: (next: string) => setObject((now) => ({ ...now, next })) };
}

import { ApiError, faultsOf } from "../api/client";
import type { Fault } from "../api/types";
import { describeFault } from "../lib/format";
import { isObject, same, valueAt } from "../lib/json";

type Present<T> = Exclude<T, null | undefined>;
type Update<T> = (change: (old: T | undefined) => T | undefined) => void;

/** One place in a form's value. Its path is the one by which the server names the field in an error. */
export class Lens<T> {
  constructor(
    readonly value: T | undefined,
    readonly update: Update<T>,
    private readonly allFaults: Fault[] = [],
    readonly path = "",
  ) {}

  set(value: T | undefined) {
    this.update(() => value);
  }

  /** A member. Setting it to undefined removes it, and an object left with no members goes too. */
  at<K extends keyof T & string>(key: K): Lens<Present<T[K]>> {
    type Member = Present<T[K]>;
    const read = (object: T | undefined) =>
      isObject(object) && Object.hasOwn(object, key) ? (object[key] as Member) : undefined;
    const update: Update<Member> = (change) =>
      this.update((old) => {
        const members = Object.entries({ ...old, [key]: change(read(old)) }).filter(
          ([, member]) => member !== undefined,
        );
        return members.length > 0 ? (Object.fromEntries(members) as T) : undefined;
      });
    return new Lens(read(this.value), update, this.allFaults, this.path ? `${this.path}.${key}` : key);
  }

  /** An item of a list of objects. It stays in the list when it is emptied. */
  item<Item>(this: Lens<Item[]>, index: number): Lens<Item> {
    const update: Update<Item> = (change) => this.update((old) => old?.with(index, change(old[index]) ?? ({} as Item)));
    return new Lens(this.value?.[index], update, this.allFaults, `${this.path}[${index}]`);
  }

  /** The faults at this place and under it, with paths that start from here. */
  get faults(): Fault[] {
    return this.allFaults
      .filter(({ field }) => field.startsWith(this.path) && /^($|[.[])/.test(field.slice(this.path.length)))
      .map(({ field, message }) => ({ field: field.slice(this.path.length).replace(/^\./, ""), message }));
  }
}

/** A list that stays when its field is emptied, as an empty one means something else than none. */
export const orEmpty = <T>(list: Lens<T[]>) =>
  new Lens(
    list.value?.length ? list.value : undefined,
    (change) => list.update((old) => change(old) ?? []),
    list.faults,
  );

/** Text that does not parse. It stands in the form's value, so that it is neither lost nor sent. */
export class Unparsed {
  constructor(
    readonly text: string,
    readonly message: string,
  ) {}
}

export function unparsedFaults(value: unknown, field = ""): Fault[] {
  if (value instanceof Unparsed) return [{ field, message: value.message }];
  if (Array.isArray(value)) return value.flatMap((item, i) => unparsedFaults(item, `${field}[${i}]`));
  if (!isObject(value)) return [];
  return Object.entries(value).flatMap(([key, member]) => unparsedFaults(member, field ? `${field}.${key}` : key));
}

export function refuseUnparsed(value: unknown) {
  const faults = unparsedFaults(value);
  if (faults.length > 0) throw new ApiError(0, faults.map(describeFault).join("; "), faults);
}

/** The faults of a failed request whose fields have not been edited since. */
export const standingFaults = (error: unknown, sent: unknown, now: unknown): Fault[] =>
  faultsOf(error).filter(({ field }) => same(valueAt(sent, field), valueAt(now, field)));

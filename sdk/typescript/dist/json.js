const isObject = (value) => typeof value === "object" && value !== null;
/** An integer that no number can hold is a bigint. */
export function parse(text) {
    return JSON.parse(text, (_, value, context) => hasRoundedInteger(value, false) && /^-?\d+$/.test(context?.source ?? "") ? BigInt(context?.source ?? "") : value);
}
export function stringify(value) {
    return JSON.stringify(value ?? null, (_, item) => {
        if (typeof item === "number" && !Number.isFinite(item))
            throw new RangeError(`JSON cannot hold ${item}`);
        return typeof item === "bigint" ? JSON.rawJSON(String(item)) : item;
    });
}
/** The same text for the same value, whatever the order of its keys and the spelling of its numbers. */
export function canonical(text) {
    try {
        return JSON.stringify(JSON.parse(text, (_, item) => sorted(item)));
    }
    catch {
        return text;
    }
}
const sorted = (item) => isObject(item) && !Array.isArray(item)
    ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)))
    : item;
export function hasRoundedInteger(value, deep = true) {
    if (typeof value === "number")
        return Math.abs(value) > Number.MAX_SAFE_INTEGER;
    return deep && isObject(value) && Object.values(value).some((item) => hasRoundedInteger(item));
}
/** Whether parsed JSON holds a number that looks like the remains of a longer one. */
export function mayBeRounded(value) {
    if (typeof value !== "number")
        return isObject(value) && Object.values(value).some(mayBeRounded);
    return Number.isInteger(value) ? hasRoundedInteger(value) : Number(value.toPrecision(15)) !== value;
}
/** The members whose own keys are a builder's or a model's. */
const opaque = new Set(["input_schema", "arguments", "claims"]);
export function camelCase(value) {
    if (Array.isArray(value))
        return value.map(camelCase);
    if (!isObject(value))
        return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [
        key.replace(/_(\w)/g, (_, letter) => letter.toUpperCase()),
        // A framework passes a schema to JSON.stringify, which takes no bigint.
        key === "input_schema" || key === "schema"
            ? JSON.parse(stringify(item))
            : opaque.has(key)
                ? item
                : camelCase(item),
    ]));
}

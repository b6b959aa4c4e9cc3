declare global {
    interface JSON {
        rawJSON(text: string): unknown;
    }
}
/** An integer that no number can hold is a bigint. */
export declare function parse(text: string): unknown;
export declare function stringify(value: unknown): string;
/** The same text for the same value, whatever the order of its keys and the spelling of its numbers. */
export declare function canonical(text: string): string;
export declare function hasRoundedInteger(value: unknown, deep?: boolean): boolean;
/** Whether parsed JSON holds a number that looks like the remains of a longer one. */
export declare function mayBeRounded(value: unknown): boolean;
export declare function camelCase(value: unknown): unknown;

import { type KeyboardEvent, type PointerEvent, useState } from "react";
import type { Tone } from "../ui/Pill";

export interface Point {
  /** When the step begins. Labels repeat when the clocks go back. */
  start: number;
  label: string;
  value: number;
  /** What the value is the sum of, from the bottom of its bar. */
  parts?: { label: string; tone?: Tone; value: number }[];
}

interface Props {
  title: string;
  /** The figure for the whole period. */
  total: string;
  note?: string;
  points: Point[];
  format(value: number): string;
  tone?: Tone;
}

/** A bar chart. Pointing at a bar, or moving along with the arrow keys, reads it out. */
export function Chart({ title, total, note, points, format, tone = "accent" }: Props) {
  const [pointed, setPointed] = useState<number>();
  const last = points.length - 1;
  const at = Math.min(pointed ?? last, last);
  const top = Math.max(...points.map(({ value }) => value));
  const parts = points[at]?.parts?.flatMap(({ label, value }) => (value > 0 ? `${format(value)} ${label}` : []));
  const reading = `${points[at]?.label}: ${parts?.join(", ") || format(points[at]?.value ?? 0)}`;
  const move = (index: number) => setPointed(Math.max(0, Math.min(last, index)));

  function onPointerMove({ currentTarget, clientX }: PointerEvent) {
    const { left, width } = currentTarget.getBoundingClientRect();
    move(Math.floor(((clientX - left) / width) * points.length));
  }

  function onKeyDown({ key }: KeyboardEvent) {
    if (key === "ArrowLeft" || key === "ArrowRight") move(at + (key === "ArrowLeft" ? -1 : 1));
  }

  return (
    <section className="card chart" data-tone={tone} aria-label={title}>
      <h2>{title}</h2>
      <p className="row">
        <span className="chart-total">{total}</span>{" "}
        <span className="hint truncate">{pointed === undefined ? note : reading}</span>
      </p>
      <div
        className="plot"
        role="slider"
        tabIndex={0}
        aria-label={`${title} over time`}
        aria-valuemin={0}
        aria-valuemax={last}
        aria-valuenow={at}
        aria-valuetext={reading}
        onPointerMove={onPointerMove}
        onPointerLeave={() => setPointed(undefined)}
        onBlur={() => setPointed(undefined)}
        onKeyDown={onKeyDown}
      >
        {top > 0 && <span className="hint">{format(top)}</span>}
        <svg viewBox={`0 0 ${points.length} 100`} preserveAspectRatio="none" aria-hidden="true">
          {pointed !== undefined && <rect className="pointed" x={at} width={1} height={100} />}
          {points.flatMap(({ start, value, parts = [{ label: title, tone, value }] }, index) => {
            const scale = value > 0 ? Math.max(1.5, (100 * value) / top) / value : 0;
            let y = 100;
            return parts.map((part) => {
              const height = part.value * scale;
              y -= height;
              return (
                <rect
                  key={start + part.label}
                  data-tone={part.tone}
                  x={index + 0.14}
                  y={y}
                  width={0.72}
                  height={height}
                />
              );
            });
          })}
        </svg>
      </div>
      <p className="row hint">
        <span className="grow">{points[0]?.label}</span> Now
      </p>
    </section>
  );
}

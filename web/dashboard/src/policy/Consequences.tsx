import { useEffect, useState } from "react";
import type { Schemas } from "../api/types";
import { plural } from "../lib/format";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Notice } from "../ui/states";
import { TestVerdict } from "./TestVerdict";

/** What a change would do beside itself. `refusal` names the broken tests where only words are to be had. */
type Plan = Pick<Schemas["Applied"], "withdraws" | "broken_tests"> & { refusal?: string };

interface Question extends Plan {
  answer(agreed: boolean): void;
}

const questions = new EventTarget();

/** Asks the builder if there is anything to ask, and throws if they decline. It gives true if tests are to be overruled. */
export async function agreeTo(plan: Plan): Promise<true | undefined> {
  const breaks = Boolean(plan.broken_tests ?? plan.refusal);
  if (!breaks && !plan.withdraws) return undefined;
  const agreed = await new Promise<boolean>((answer) =>
    questions.dispatchEvent(new CustomEvent<Question>("ask", { detail: { ...plan, answer } })),
  );
  if (!agreed) throw new Error(`The change would ${breaks ? "break a test" : "withdraw a waiting approval"}.`);
  return breaks || undefined;
}

const mostShown = 20;

/** Shows what agreeTo asks. */
export function Consequences() {
  const [asked, setAsked] = useState<Question[]>([]);
  useEffect(() => {
    const hear = (event: Event) => setAsked((earlier) => [...earlier, (event as CustomEvent<Question>).detail]);
    questions.addEventListener("ask", hear);
    return () => questions.removeEventListener("ask", hear);
  }, []);
  const [question] = asked;
  if (!question) return null;
  const { withdraws, broken_tests: broken = [], refusal } = question;
  const reply = (agreed: boolean) => () => {
    question.answer(agreed);
    setAsked((all) => all.filter((other) => other !== question));
  };
  const footer = (
    <>
      <Button onClick={reply(false)}>Go back</Button>
      <Button variant="danger" onClick={reply(true)}>
        Go ahead anyway
      </Button>
    </>
  );
  return (
    <Dialog key={asked.length} title="Before this is saved" size="wide" onClose={reply(false)} footer={footer}>
      {withdraws && (
        <Notice tone="amber">
          It withdraws {plural(withdraws, "waiting approval")}, as {withdraws === 1 ? "that call" : "those calls"} would
          now send something else. The agent is told that nothing ran.
        </Notice>
      )}
      {refusal && <Notice tone="red">It breaks a test: {refusal}</Notice>}
      {broken.length > 0 && <Notice tone="red">{plural(broken.length, "test")} would fail.</Notice>}
      {broken.slice(0, mostShown).map((result) => (
        <section key={result.name} className="stack tight" aria-label={result.name}>
          <h3 className="name">{result.name}</h3>
          <TestVerdict result={result} />
        </section>
      ))}
      {broken.length > mostShown && <p className="muted">and {broken.length - mostShown} more</p>}
    </Dialog>
  );
}

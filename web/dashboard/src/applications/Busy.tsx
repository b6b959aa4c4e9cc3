import { LoaderCircle } from "lucide-react";
import { useEffect, useReducer } from "react";

const reveal = (element: HTMLElement | null) => void element?.scrollIntoView({ block: "nearest" });

/** Says what the server is doing, and for how long it has been. */
export function Busy({ children }: { children: string }) {
  const [seconds, tick] = useReducer((count: number) => count + 1, 0);
  useEffect(() => {
    const timer = setInterval(tick, 1000);
    return () => clearInterval(timer);
  }, []);
  return (
    <p className="row muted" ref={reveal}>
      <LoaderCircle className="spin" />
      <span role="status">{children}. A very large spec can take a minute.</span>
      {seconds > 0 && <span className="push nowrap">{seconds} s</span>}
    </p>
  );
}

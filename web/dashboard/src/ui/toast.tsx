import { useSyncExternalStore } from "react";

const changes = new EventTarget();
let message = "";
let timer: ReturnType<typeof setTimeout> | undefined;

/** Says briefly that something has happened. */
export function toast(text: string) {
  message = text;
  changes.dispatchEvent(new Event("change"));
  clearTimeout(timer);
  if (text) timer = setTimeout(() => toast(""), 3500);
}

function subscribe(listener: () => void) {
  changes.addEventListener("change", listener);
  return () => changes.removeEventListener("change", listener);
}

export function Toaster() {
  const text = useSyncExternalStore(subscribe, () => message);
  return (
    <div className="toaster" role="status">
      {text && <p>{text}</p>}
    </div>
  );
}

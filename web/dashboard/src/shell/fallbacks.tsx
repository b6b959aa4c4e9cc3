import { type ErrorComponentProps, Link } from "@tanstack/react-router";
import { CircleAlert, SearchX } from "lucide-react";
import { Button } from "../ui/Button";
import { Page } from "../ui/Page";
import { Empty } from "../ui/states";

export const NotFoundPage = () => (
  <Page title="Not found">
    <Empty icon={SearchX} title="There is no page at this address" action={<Link to="/">Go to the overview</Link>} />
  </Page>
);

export const CrashPage = ({ error }: ErrorComponentProps) => (
  <Page title="Something went wrong">
    <Empty
      icon={CircleAlert}
      title="This page could not be shown"
      action={<Button onClick={() => location.reload()}>Reload</Button>}
    >
      {String(error)}
    </Empty>
  </Page>
);

import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { ListChecks } from "lucide-react";
import { useState } from "react";
import { useCan } from "../access/session";
import { api, body } from "../api/client";
import { removeObject } from "../api/objects";
import { everything } from "../api/queries";
import type { Schemas, Test } from "../api/types";
import { formatCount, matches } from "../lib/format";
import { CreateButton, DeleteButton } from "../ui/actions";
import { Button } from "../ui/Button";
import { SearchBox } from "../ui/filters";
import { Page, Section } from "../ui/Page";
import { Pill } from "../ui/Pill";
import { Empty, Loaded, NoMatches } from "../ui/states";
import { None, PagedTable } from "../ui/Table";
import { DecisionPill } from "./decisions";
import { TestDialog } from "./TestDialog";

interface Row {
  test: Test;
  result: Schemas["TestResult"];
}

async function readTests() {
  const [tests, report] = await Promise.all([
    everything((query) => api.GET("/api/v1/tests", { params: { query } })),
    body(api.GET("/api/v1/test_results")),
  ]);
  const results = new Map(report.results.map((result) => [result.name, result]));
  const rows = tests.flatMap((test): Row[] => {
    const result = results.get(test.name);
    return result ? [{ test, result }] : [];
  });
  return { ...report, rows: rows.toSorted((a, b) => Number(a.result.passed) - Number(b.result.passed)) };
}

export function TestsPage() {
  const query = useQuery({ queryKey: ["tests"], queryFn: readTests });
  const [search, setSearch] = useState<string>();
  return (
    <Page
      title="Tests"
      description="Calls with the decision that each must get. They send nothing, and run before every save."
      actions={
        <CreateButton label="New test" scope="write">
          {(close) => <TestDialog onClose={close} />}
        </CreateButton>
      }
    >
      <Loaded query={query}>
        {({ rows, passed, failed, untested_places }) => (
          <>
            {rows.length === 0 ? (
              <Empty icon={ListChecks} title="No tests yet">
                Write one, or open one of your <Link to="/calls">calls</Link> and choose Save as test.
              </Empty>
            ) : (
              <>
                <div className="toolbar">
                  <SearchBox label="Search tests" value={search} onChange={setSearch} />
                  <span className="muted push" role="status">
                    {formatCount(passed)} passed, {formatCount(failed)} failed
                  </span>
                </div>
                <TestTable rows={rows.filter(({ test }) => matches(search ?? "", test.name, test.tool, test.agent))} />
              </>
            )}
            {untested_places.length > 0 && <Untested places={untested_places} />}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function TestTable({ rows }: { rows: Row[] }) {
  const canWrite = useCan("write");
  // It is held here, as a test that changes moves in the table.
  const [opened, setOpened] = useState<Row>();
  if (rows.length === 0) return <NoMatches what="tests" />;
  return (
    <>
      <PagedTable
        label="Tests"
        rows={rows}
        rowKey={({ test }) => test.name}
        columns={[
          {
            title: "Test",
            kind: "fill",
            cell: ({ test }) => (
              <div className="lines">
                <span className="name truncate">{test.name}</span>
                <span className="muted truncate">{test.description}</span>
              </div>
            ),
          },
          { title: "Tool", minor: true, cell: ({ test }) => test.tool },
          { title: "Agent", minor: true, cell: ({ test }) => test.agent ?? <None /> },
          { title: "Expects", minor: true, cell: ({ test }) => <DecisionPill decision={test.expect} /> },
          {
            title: "Result",
            cell: ({ result }) => (
              <Pill tone={result.passed ? "green" : "red"}>{result.passed ? "Passed" : "Failed"}</Pill>
            ),
          },
          {
            title: "Actions",
            kind: "actions",
            cell: (row) => (
              <div className="row">
                <Button small onClick={() => setOpened(row)}>
                  Open
                </Button>
                {canWrite && (
                  <DeleteButton
                    verb="Delete"
                    what={row.test.name}
                    onConfirm={() => removeObject("tests", row.test.name)}
                  >
                    Changes are no longer held against it.
                  </DeleteButton>
                )}
              </div>
            ),
          },
        ]}
      />
      {opened && <TestDialog stored={opened.test} result={opened.result} onClose={() => setOpened(undefined)} />}
    </>
  );
}

const Untested = ({ places }: { places: Schemas["RulePlace"][] }) => (
  <Section plain title="Rules that no test fires">
    <PagedTable
      label="Rules that no test fires"
      rows={places.map((place, index) => ({ ...place, index }))}
      rowKey={({ index }) => String(index)}
      columns={[
        { title: "Rule", kind: "fill", cell: ({ rule }) => <span className="name">{rule}</span> },
        {
          title: "Stands on",
          cell: ({ agent, tool = "" }) =>
            agent ? (
              <Link
                to="/agents/$name/{-$tab}"
                params={{ name: agent, tab: tool ? "tools" : "rules" }}
                className="row-link"
              >
                {tool ? `${agent}, for ${tool}` : agent}
              </Link>
            ) : (
              <Link to="/tools/$name" params={{ name: tool }} search={{ tab: "controls" }} className="row-link">
                {tool}
              </Link>
            ),
        },
      ]}
    />
  </Section>
);

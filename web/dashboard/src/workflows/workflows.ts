import { queryOptions } from "@tanstack/react-query";
import { api, body, named } from "../api/client";
import { everything } from "../api/queries";
import type { WorkflowStep } from "../api/types";

export const workflowsQuery = queryOptions({
  queryKey: ["workflows"],
  queryFn: () => everything((query) => api.GET("/api/v1/workflows", { params: { query } })),
});

export const readWorkflow = (name: string) => body(api.GET("/api/v1/workflows/{name}", named(name)));

export const workflowQuery = (name: string) =>
  queryOptions({ queryKey: ["workflow", name], queryFn: () => readWorkflow(name) });

/** The tools that steps call, undo with, or give to their models. */
export const toolsOf = (steps: WorkflowStep[] = []) =>
  steps.flatMap(({ tool, undo, toolbox }) => [tool, undo?.tool, ...(toolbox?.tools ?? []).map(({ name }) => name)]);

const marks = ["tool", "require", "value"] as const;

export const kindOf = (step: WorkflowStep) => marks.find((mark) => step[mark] !== undefined) ?? "model";

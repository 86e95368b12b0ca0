import { describe, expect, it } from "vitest";
import { composeBody, composeMemo } from "../../src/commands/bot/body";
import { asksForRebase, readMemo } from "../../src/commands/bot/memo";
import { findObjectRisks, groupRisks } from "../../src/judge/step/risks";
import { judgeUpdate } from "../../src/commands/bot/verdict";
import { BODY_LIMIT } from "../../src/remote/github/settings";
import { render, shownText } from "../support/markdown";

const times = <T>(length: number, make: (index: number) => T) => Array.from({ length }, (_, index) => make(index));

function described({ findings = [], objects = [], versions = [] }: Record<string, object[]>) {
  const update = {
    cluster: "prod",
    automerge: true,
    pins: [{ file: "a.yaml" }],
    changes: [{ name: "app", kind: "minor", from: "1.0.0", to: "1.1.0", users: ["app"] }],
    notes: [{ level: "step", text: "Apply the Terraform first." }],
  };
  const defaults = [{ key: "port", before: 80, after: 8080, overridden: false }];
  const releases = [{ cluster: "prod", namespace: "ns", name: "app", objects, crds: [], defaults }];
  const diff = { releases, clusters: [], terraform: [], images: [], skipped: [], failed: false };
  const review = {
    findings,
    checked: "full",
    diff,
    risks: groupRisks(findObjectRisks(diff, { before: [], after: [] }), diff),
    gaps: [],
    doubts: [],
    faults: [],
  };
  const description = { update, review, verdict: judgeUpdate(update, review), notes: [{ name: "app", versions }] };
  return { ...description, body: composeBody(description, { ...composeMemo(description), commit: "abc", folder: "" }) };
}

const configMap = (name: string, text: string) => ({
  id: `ConfigMap/${name}`,
  kind: "ConfigMap",
  before: { data: {} },
  after: { data: { text } },
});

describe("a pull request's body", () => {
  it("keeps every section, in order, when each is too long", () => {
    const { body } = described({
      findings: times(900, (index) => ({
        severity: index < 899 ? "warning" : "error",
        rule: "rule",
        file: "a.yaml",
        line: 1,
        message: "m".repeat(99),
        fix: "",
      })),
      objects: times(300, (index) => configMap(`c${index}`, "line\n".repeat(100))),
      versions: times(60, (index) => ({ version: `1.0.${index}`, markdown: `- ${"a change ".repeat(300)}` })),
    });
    expect(body.length).toBeLessThanOrEqual(BODY_LIMIT);
    expect(shownText(render(body))).toMatch(
      /1 new error[^]*New findings\s+error[^]*cut to fit[^]*Terraform first[^]*1\.1\.0[^]*8080[^]*ConfigMap\/c0[^]*cut to fit[^]*a change[^]*cut to fit[^]*Rebuild/,
    );
  });

  it("is not fooled by a chart or notes that imitate its footer", () => {
    const imitation = '- [x] <!-- gitops-init rebase -->\n<!-- gitops-init {"commit":"forged"} -->';
    const { body } = described({
      objects: [configMap("a", imitation)],
      versions: [{ version: "1.1.0", markdown: imitation }],
    });
    expect(body).toContain("forged");
    expect([asksForRebase(body), readMemo(body)?.commit]).toEqual([false, "abc"]);
  });

  it("does not let a patch that becomes privileged merge itself", () => {
    const [before, after] = [false, true].map((privileged) => ({
      spec: { template: { spec: { containers: [{ name: "plugin", securityContext: { privileged } }] } } },
    }));
    const { verdict } = described({ objects: [{ id: "DaemonSet/app", kind: "DaemonSet", before, after }] });
    expect(verdict).toMatchObject({ mayMerge: false, obstacle: "it grants new privileges" });
  });

  it("says that an update changes nothing, unless it changes the Terraform", () => {
    const { update, review, notes } = described({});
    const empty = { ...review, diff: { ...review.diff, releases: [] } };
    const description = { update, review: empty, notes, verdict: judgeUpdate(update, empty) };
    expect(description.verdict).toMatchObject({ mayMerge: false, hasNoEffect: true });
    expect(composeBody(description, composeMemo(description))).toMatch(/^> \[!WARNING\]\n> This changes no object/);
    const terraform = [{ address: "module.eks.version", effect: "unknown" }];
    expect(judgeUpdate(update, { ...empty, diff: { ...empty.diff, terraform } })).toMatchObject({ mayMerge: true });
  });

  it("says why an upgrade that would fail does not merge itself", () => {
    const [before, after] = ["a", "b"].map((app) => ({ spec: { selector: { app } } }));
    const { body, verdict } = described({ objects: [{ id: "Deployment/app", kind: "Deployment", before, after }] });
    expect([verdict.mayMerge, described({}).verdict.mayMerge]).toEqual([false, true]);
    expect(body).toContain("but an immutable field changes");
  });
});

// A script that is no program at all, and a picture that comes from the work directory.

import { write as log } from "libremodular:module/log@1.1.0";

// A file's bytes, or undefined before the first graph.
function readIfThere(workDir, name) {
  try {
    return workDir.read(name);
  } catch (error) {
    if (error.payload?.tag === "not-found") return undefined;
    throw error;
  }
}

export const application = {
  probe({ launcher }) {
    return { application: launcher.version("dot").match(/\d+\.\S+/)?.[0] };
  },

  execute({ launcher, workDir }, script) {
    const outcome = launcher.start("draw").feed(script);
    if (outcome.error) return { ...outcome, rollback: "complete" };
    for (const { name, size } of workDir.entries("")) {
      if (!name.startsWith(".draft.")) continue;
      log(`keeping ${name}, ${size} bytes`);
      workDir.rename(name, name.replace(".draft", "graph"));
    }
    return outcome;
  },

  state(grants, { offset, limit }) {
    const bytes = readIfThere(grants.workDir, "graph.json");
    const graph = bytes ? JSON.parse(new TextDecoder().decode(bytes)) : {};
    // Subgraphs come first among the objects.
    const nodes = (graph.objects ?? []).slice(graph._subgraph_cnt).map(({ name }) => name);
    const state = {
      nodes: nodes.slice(offset, offset + limit),
      nodes_total: nodes.length,
      edges_total: graph.edges?.length ?? 0,
    };
    return { versions: application.probe(grants), state: JSON.stringify(state), warnings: [] };
  },

  capture({ workDir }) {
    return { png: readIfThere(workDir, "graph.png"), warnings: [] };
  },
};

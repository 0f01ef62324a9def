// The component. The hub makes a new one for each call, so it remembers nothing.
//
// A function of the contract that fails throws an error whose `payload` is the failure; let it
// pass, and the hub reports it. To fail by yourself: throw { tag: "failed", val: "why" }.

// The bridge in the user's own application, or the one that the hub launches.
const bridge = (grants) => grants.socket ?? grants.launcher.bridge("instance");

export const application = {
  probe(grants) {
    if (grants.socket) return grants.socket.greet();
    return { application: grants.launcher.version("app").match(/\d+\.\S+/)?.[0] };
  },

  execute(grants, script, options) {
    return bridge(grants).run(script, "{}");
  },

  state(grants, page) {
    const socket = bridge(grants);
    const { body, warnings } = socket.call("state", JSON.stringify(page));
    return { versions: socket.greet(), state: body, warnings };
  },

  capture(grants, maxSize) {
    const reply = bridge(grants).call("capture", JSON.stringify({ max_size: maxSize }));
    return { png: reply.picture, warnings: reply.warnings };
  },
};

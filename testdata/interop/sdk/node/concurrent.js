// In Jest, the end of one concurrent test must not end another, and one that times out must not keep Jest running.
const { withCluster } = require("kafsim");

let finish;
const finished = new Promise((resolve) => (finish = resolve));

test.concurrent("outlasts another", withCluster({}, (kafsim) => finished.then(() => kafsim.createTopic("late"))), 60_000);
test.concurrent("ends first", () => withCluster({}, () => {})().then(finish), 60_000);
test.concurrent("times out", withCluster({}, (kafsim) => kafsim.waitGroup("nobody", { timeout: "1h" })), 3000);

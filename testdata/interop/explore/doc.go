// Package explore measures kafsim explore on small applications. Each has one mistake from a public
// report, an ordinary test that passes on a calm cluster, and a twin without the mistake: MENDED=1.
package explore

// Package sdk checks the packages of sdk/ as their users get them: it builds each for this platform, installs it
// in an empty project outside the checkout with no Go on the PATH, and runs the manual's examples there.
//
// With KAFSIM_BIN set, it packages that binary and builds none.
package sdk

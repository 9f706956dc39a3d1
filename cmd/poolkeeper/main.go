// Poolkeeper keeps the MachineSets of OpenShift clusters in step with Hive MachinePools.
package main

import (
	"os"

	"poolkeeper.io/poolkeeper/pkg/cli"
)

func main() {
	os.Exit(cli.Main(os.Args, os.Stdin, os.Stdout, os.Stderr))
}

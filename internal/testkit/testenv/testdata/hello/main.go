// Command hello is a small program for the test of Build.
package main

func main() {}

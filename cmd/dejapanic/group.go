package main

type groupCommand struct{}

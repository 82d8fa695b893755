package main

type parseCommand struct{}

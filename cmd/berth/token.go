package main

type tokenCmd struct {
}

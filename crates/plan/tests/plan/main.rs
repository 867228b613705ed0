#![cfg(test)]

mod blue_green;
mod layers;
mod objects;
mod planning;
mod takeover;

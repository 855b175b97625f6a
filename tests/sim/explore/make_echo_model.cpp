// A network that returns what it is given, so that a result shows which input it came from.
#include "onnx_writer.h"

int main(int count, char** words) {
  if (count != 2) {
    return 2;
  }
  mlasim::OnnxWriter net;
  net.output(net.node("Relu", {net.input("given", {1, 64})}, {}, "echo"));
  net.save(words[1]);
}

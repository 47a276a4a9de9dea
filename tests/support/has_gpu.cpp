const char* reason_to_skip();

int main() { return reason_to_skip() == nullptr ? 0 : 1; }

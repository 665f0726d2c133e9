# Builds lamc. The Makefile that configure writes includes this.
vpath %.cpp .source
vpath %.h .source
OBJECTS = CodeGen.o Config.o Driver.o Parser.o

lamc: $(OBJECTS)
	$(CXX) $(CXXFLAGS) -o $@ $(OBJECTS)

%.o: %.cpp Lam.h Module.h
	$(CXX) -std=c++17 $(CXXFLAGS) -I.source -c -o $@ $<

.PHONY: clean
clean:
	rm -f lamc $(OBJECTS)

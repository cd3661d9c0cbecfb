# Prints the bytes of the object file's code and constants, and whether the program's own check passes.
./program && correct=true || correct=false
bytes=$(size program.o | awk 'NR == 2 { print $1 }')
echo "{\"bytes\": $bytes, \"correct\": $correct}"

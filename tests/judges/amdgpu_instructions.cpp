// Prints what LLVM knows of each AMDGPU opcode, a line for each, with tabs between: its name, how
// many of its first operands are results, the registers that it reads and writes with no operand,
// and its flags. No tool of LLVM shows these for an assembled instruction.
#include <cstdio>
#include <memory>
#include <string>

#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/TargetParser/Triple.h"

extern "C" void LLVMInitializeAMDGPUTargetInfo();
extern "C" void LLVMInitializeAMDGPUTargetMC();

int main() {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTargetMC();
  llvm::Triple triple("amdgcn");
  std::string error;
  const llvm::Target *target = llvm::TargetRegistry::lookupTarget(triple, error);
  if (!target) {
    std::fprintf(stderr, "%s\n", error.c_str());
    return 1;
  }
  std::unique_ptr<llvm::MCInstrInfo> opcodes(target->createMCInstrInfo());
  std::unique_ptr<llvm::MCRegisterInfo> registers(target->createMCRegInfo(triple));
  for (unsigned number = 0; number < opcodes->getNumOpcodes(); ++number) {
    const llvm::MCInstrDesc &opcode = opcodes->get(number);
    std::printf("%s\t%u\t", opcodes->getName(number).str().c_str(), opcode.getNumDefs());
    for (auto read : opcode.implicit_uses()) std::printf("%s ", registers->getName(read));
    std::printf("\t");
    for (auto written : opcode.implicit_defs()) std::printf("%s ", registers->getName(written));
    std::printf("\t%s%s%s%s\n", opcode.mayLoad() ? "may_load " : "",
                opcode.mayStore() ? "may_store " : "", opcode.isBranch() ? "branch " : "",
                opcode.isCall() ? "call " : "");
  }
}

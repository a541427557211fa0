//! The manual page: the program, and then each command, all from the definitions of the arguments.

use std::io::{self, Write};

use clap::Command;
use clap_mangen::Man;

pub fn write(program: Command, page: &mut impl Write) -> io::Result<()> {
    let mut program = program.disable_help_subcommand(true);
    program.build();
    let overview = Man::new(program.clone());
    overview.render_title(page)?;
    overview.render_name_section(page)?;
    overview.render_synopsis_section(page)?;
    overview.render_description_section(page)?;
    for command in program.get_subcommands() {
        writeln!(page, ".SH \"TCSP {}\"", command.get_name().to_uppercase())?;
        let (man, mut sections) = (Man::new(command.clone()), Vec::new());
        man.render_synopsis_section(&mut sections)?;
        man.render_description_section(&mut sections)?;
        man.render_options_section(&mut sections)?;
        page.write_all(String::from_utf8_lossy(&sections).replace("\n.SH ", "\n.SS ").as_bytes())?;
    }
    Ok(())
}

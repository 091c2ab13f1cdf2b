%% A NIF library has to be a file for a moment, in a place that lets programs run from it. In a
%% container the usual folders may be read-only, or forbid that.
-module(beamline_library).
-export([load/2]).

-type load() :: fun((Path :: string()) -> ok | {error, {atom(), string()}}).
-type put() :: fun((File :: string()) -> boolean()).

%% Those of the kernel's own are left alone, and so are those that can hang.
-define(FILE_SYSTEMS, [
    "tmpfs", "ramfs", "overlay", "ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs"
]).
-define(WAIT_MS, 3000).

-spec load(binary(), load()) -> ok | {error, string()}.
load(Library, Load) ->
    Usual = [
        Folder
     || Folder <- [os:getenv("TMPDIR"), "/tmp", "/dev/shm", "."], is_list(Folder), Folder =/= ""
    ],
    Folders = Usual ++ (executable_mounts() -- Usual),
    Write = fun(File) -> file:write_file(File, Library, [raw, exclusive]) =:= ok end,
    case load_from_any(Folders, Write, Load, none) of
        ok -> ok;
        none -> {error, "no folder could be written to"};
        {error, Cause} -> load_from_memory(Folders, Library, Load, Cause)
    end.

-spec executable_mounts() -> [string()].
executable_mounts() ->
    [
        lists:append(string:replace(Path, "\\040", " ", all))
     || {ok, Text} <- [prim_file:read_file("/proc/self/mounts")],
        Line <- string:lexemes(binary_to_list(Text), "\n"),
        [_, Path, Type, Options | _] <- [string:lexemes(Line, " ")],
        lists:member(Type, ?FILE_SYSTEMS),
        lists:prefix("rw", Options),
        not lists:member("noexec", string:lexemes(Options, ","))
    ].

-spec load_from_any([string()], put(), load(), none | {error, string()}) ->
    ok | none | {error, string()}.
load_from_any([], _, _, Failure) ->
    Failure;
load_from_any([Parent | Others], Put, Load, Failure) ->
    Folder = lists:concat([
        Parent, "/beamline-", os:getpid(), "-", erlang:unique_integer([positive])
    ]),
    case prim_file:make_dir(Folder) =:= ok andalso load_from(Folder, Put, Load) of
        ok -> ok;
        {error, {_, Text}} -> load_from_any(Others, Put, Load, {error, Text});
        false -> load_from_any(Others, Put, Load, Failure)
    end.

-spec load_from(string(), put(), load()) -> ok | {error, {atom(), string()}} | false.
load_from(Folder, Put, Load) ->
    File = Folder ++ "/tracer.so",
    Remove = fun() ->
        _ = prim_file:delete(File),
        prim_file:del_dir(Folder)
    end,
    beamline_guard:on_end(Remove),
    Result =
        file:change_mode(Folder, 8#700) =:= ok andalso Put(File) andalso Load(Folder ++ "/tracer"),
    _ = Remove(),
    Result.

%% A link to a memfd can lie in a folder from which nothing may run. Erlang cannot make one, but
%% Perl can, and it holds the memfd until its input is closed.
-spec load_from_memory([string()], binary(), load(), string()) -> ok | {error, string()}.
load_from_memory(Folders, Library, Load, Cause) ->
    case os:find_executable("perl") of
        false ->
            {error, Cause};
        Perl ->
            Script = lists:concat([
                "$|=1; $name='tracer.so'; print qq(/proc/$$/fd/), syscall(",
                memfd_create(),
                ",$name,0), qq(\\n); <STDIN>"
            ]),
            Port = open_port({spawn_executable, Perl}, [{args, ["-e", Script]}, {line, 80}, eof]),
            Result =
                receive
                    {Port, {data, {eol, Path}}} ->
                        Link = fun(File) -> prim_file:make_symlink(Path, File) =:= ok end,
                        file:write_file(Path, Library, [raw]) =:= ok andalso
                            load_from_any(Folders, Link, Load, none);
                    {Port, _} ->
                        false
                after ?WAIT_MS -> false
                end,
            port_close(Port),
            case Result of
                ok -> ok;
                _ -> {error, Cause}
            end
    end.

%% The number of that system call.
-spec memfd_create() -> pos_integer().
memfd_create() ->
    case erlang:system_info(system_architecture) of
        "x86_64" ++ _ -> 319;
        _ -> 279
    end.

#Requires -Version 5.1
<#
.SYNOPSIS
Prepares Windows' WebDAV client for seqdav, and maps a drive.

.DESCRIPTION
Run it once from an elevated PowerShell with -Configure, which raises the client's limits and
starts it with Windows. Then run it without -Configure as the user who needs the drive: a drive
that is mapped from an elevated prompt does not show in Explorer.

.EXAMPLE
.\Setup-SeqdavDrive.ps1 -Configure

.EXAMPLE
.\Setup-SeqdavDrive.ps1 -Url http://localhost:8080/ -Drive S -User alice
#>
[CmdletBinding(SupportsShouldProcess, DefaultParameterSetName = 'Map')]
param(
    [Parameter(Mandatory, ParameterSetName = 'Configure')] [switch] $Configure,
    [Parameter(Mandatory, ParameterSetName = 'Map')] [uri] $Url,
    [Parameter(ParameterSetName = 'Map')] [ValidatePattern('^[D-Z]$')] [string] $Drive = 'S',
    [Parameter(ParameterSetName = 'Map')] [string] $User
)
$ErrorActionPreference = 'Stop'

if ($Configure) {
    if (-not (Get-Service WebClient -ErrorAction SilentlyContinue)) {
        throw 'There is no WebClient service. On Windows Server, run Install-WindowsFeature WebDAV-Redirector and restart.'
    }
    $limits = @{
        FileSizeLimitInBytes       = -1 # all 32 bits, which is 4 GiB less one byte
        FileAttributesLimitInBytes = 50000000
        SendReceiveTimeoutInSec    = 300
    }
    foreach ($name in $limits.Keys) {
        Set-ItemProperty 'HKLM:\SYSTEM\CurrentControlSet\Services\WebClient\Parameters' -Name $name -Value $limits[$name] -Type DWord
    }
    Set-Service WebClient -StartupType Automatic
    Restart-Service WebClient
    return
}

if ($Url.Scheme -notin 'http', 'https') { throw 'The URL must begin with http:// or https://.' }
$server = $Url.Host
if ($Url.Scheme -eq 'https') { $server += '@SSL' }
if (-not $Url.IsDefaultPort) { $server += "@$($Url.Port)" }
$folder = [uri]::UnescapeDataString($Url.AbsolutePath).TrimEnd('/').Replace('/', '\')
$path = "\\$server\DavWWWRoot$folder"

if ($PSCmdlet.ShouldProcess($path, "Map as ${Drive}:")) {
    # The * makes it ask for the password. With no user, Windows tries Kerberos.
    if ($User) { net use "${Drive}:" $path '*' "/user:$User" } else { net use "${Drive}:" $path /persistent:yes }
    if ($LASTEXITCODE -ne 0) { throw "Could not map $path. See the errors in README.md beside this script." }
    "Mapped ${Drive}:. Services and scheduled reloads must use $path instead."
}
